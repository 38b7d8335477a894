import { clip } from '../../plan';
import type { Span } from '../analysis';
import { TemplateError, type Text } from './syntax';

const TOKENS = {
  string: /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y,
  number: /[+-]?(?:0[xXoObB][\da-fA-F_]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?![\w.-])/y,
  field: /\.[\p{L}\p{N}_][\p{L}\p{N}_-]*/uy,
  variable: /\$[\p{L}\p{N}_]*/uy,
  word: /[\p{L}_][\p{L}\p{N}_]*/uy,
  mark: /:=|[=|(),.]/y,
};
const KINDS = Object.keys(TOKENS) as (keyof typeof TOKENS)[];
const SPACE = /[ \t\r\n]*/y;
const OPEN = /\{\{(?:-[ \t\r\n])?/y;
const CLOSE = /[ \t\r\n]+-\}\}[ \t\r\n]*|[ \t\r\n]*\}\}/y;
const COMMENT = /[ \t\r\n]*\/\*[^]*?\*\//y;

export interface Token {
  kind: keyof typeof TOKENS;
  text: string;
  span: Span;
}

export interface Action {
  kind: 'action';
  tokens: Token[];
  span: Span;
}

/** Splits a template into text and actions. Comments and trimmed space are gone. */
export function lex(source: string): (Text | Action)[] {
  const pieces: (Text | Action)[] = [];
  let at = 0;

  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const text = pattern.exec(source)?.[0];
    at += text?.length ?? 0;
    return text;
  }

  function text(start: number, end: number): void {
    if (end > start) pieces.push({ kind: 'text', text: source.slice(start, end), span: [start, end] });
  }

  function token(open: number): Token {
    take(SPACE);
    const start = at;
    for (const kind of KINDS) {
      const text = take(TOKENS[kind]);
      if (text) return { kind, text, span: [start, at] };
    }
    if (!source.includes('}}', at)) {
      throw new TemplateError('This "{{" is never closed. For the braces themselves, write {{ "{{" }}.', [
        open,
        open + 2,
      ]);
    }
    const found = source.charAt(at);
    const message = /["`]/.test(found)
      ? 'This string is never closed.'
      : found === "'"
        ? 'A string in a template takes double quotes.'
        : `Unexpected ${JSON.stringify(found)} in a template action.`;
    throw new TemplateError(message, [at, at + 1]);
  }

  for (let open; (open = source.indexOf('{{', at)) >= 0;) {
    const start = at;
    let end = (at = open);
    if (take(OPEN) !== '{{') while (end > start && ' \t\r\n'.includes(source.charAt(end - 1))) end--;
    text(start, end);
    const comment = take(COMMENT);
    const tokens: Token[] = [];
    while (!take(CLOSE)) tokens.push(token(open));
    const span: Span = [open, source.lastIndexOf('}}', at - 2) + 2];
    if (!comment) pieces.push({ kind: 'action', tokens, span });
    else if (tokens.length) throw new TemplateError('A comment must end at the closing "}}".', span);
  }
  text(at, source.length);
  return pieces;
}

const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
  '"': '"',
};
const ESCAPE = /\\(?:x([0-7][\da-fA-F])|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([01][0-7]{2})|(.))/g;

export function stringOf({ text, span }: Token): string {
  const body = text.slice(1, -1);
  if (text.startsWith('`')) return body.replaceAll('\r', '');
  return body.replace(ESCAPE, (all, x?: string, u?: string, long?: string, octal?: string, letter?: string) => {
    if (!letter) return String.fromCodePoint(parseInt(x ?? u ?? long ?? octal ?? '', octal ? 8 : 16));
    const escaped = ESCAPES[letter];
    if (!escaped) throw new TemplateError(`Unknown escape ${all}. For a backslash, write two.`, span);
    return escaped;
  });
}

export function numberOf({ text, span }: Token): number {
  const digits = text.replace(/^[+-]|_/g, '');
  const value = Number(/^0\d+$/.test(digits) ? `0o${digits}` : digits);
  if (!Number.isFinite(value)) throw new TemplateError(`${clip(text, 40)} is not a number.`, span);
  return text.startsWith('-') ? -value : value;
}
