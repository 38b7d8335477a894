import { clip, LIMITS } from '../plan';
import type { Problem } from './problem';

/** A line of the file, or a window on a long one, in three parts. It is safe to print. */
export interface Excerpt {
  before: string;
  marked: string;
  after: string;
}

const WINDOW = { before: 60, marked: 60, after: 30 };

/** Control characters, and those that reorder text, could make a terminal show something else. */
export function harmless(text: string): string {
  return clip(text, LIMITS.messageLength).replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/gu, (character) =>
    character === '\t' ? '→' : character === '\n' ? '↵' : '�',
  );
}

export function excerptOf(
  text: string,
  [from, to]: [number, number],
): { line: number; column: number; excerpt: Excerpt } {
  // An error at the very end belongs to the last line that has anything on it.
  const start = Math.min(from, text.trimEnd().length);
  let line = 1;
  let lineStart = 0;
  for (let at = text.indexOf('\n'); at !== -1 && at < start; at = text.indexOf('\n', at + 1)) {
    line += 1;
    lineStart = at + 1;
  }
  const newline = text.indexOf('\n', start);
  const lineEnd = newline === -1 ? text.length : newline;
  const end = Math.max(start, Math.min(to, lineEnd, start + WINDOW.marked));
  const left = Math.max(lineStart, start - WINDOW.before);
  const right = Math.min(lineEnd, end + WINDOW.after + WINDOW.before - (start - left));
  return {
    line,
    column: start - lineStart + 1,
    excerpt: {
      before: (left > lineStart ? '…' : '') + harmless(text.slice(left, start)),
      marked: harmless(text.slice(start, end)),
      after: harmless(text.slice(end, right)) + (right < lineEnd ? '…' : ''),
    },
  };
}

/** How many cells of a terminal the text fills. */
function widthOf(text: string): number {
  const wide = /[\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60\p{Emoji_Presentation}]/gu;
  return text
    .replace(/[\p{Mn}\p{Cf}]/gu, '')
    .replace(wide, '..')
    .replace(/./gu, '.').length;
}

function formatProblem({ severity, code, message, file, line, column, excerpt }: Problem): string {
  if (!excerpt) return `${harmless(file)} ${severity} ${code}\n  ${message}`;
  const { before, marked, after } = excerpt;
  const margin = `  ${line} | `;
  return [
    `${harmless(file)}:${line}:${column} ${severity} ${code}`,
    margin + before + marked + after,
    ' '.repeat(margin.length + widthOf(before)) + '^'.repeat(Math.max(1, widthOf(marked))),
    `  ${message}`,
  ].join('\n');
}

export function formatProblems(problems: readonly Problem[]): string {
  return problems.map(formatProblem).join('\n\n');
}
