import type { Scalar } from 'yaml';
import type { Span } from '../../expr';

const UNITS = {
  QUOTE_DOUBLE: /\\(?:x\w{2}|u\w{4}|U\w{8}|[^])|[^ \t\n]/g,
  QUOTE_SINGLE: /''|[^ \t\n]/g,
  other: /[^ \t\n]/g,
};

/**
 * Finds a part of a scalar's value in the file. Indenting and folding change only blanks,
 * so the nth character of the value that is not a blank comes from the nth such unit of the source.
 */
export function spanInScalar(text: string, scalar: Scalar, [start, end]: Span, [from, to]: Span): Span {
  const value = scalar.source ?? '';
  const solid = (part: string): number => part.replace(/[ \t\n]/g, '').length;
  const first = solid(value.slice(0, from));
  const last = first + Math.max(1, solid(value.slice(from, to)));

  const quoted = scalar.type === 'QUOTE_DOUBLE' || scalar.type === 'QUOTE_SINGLE' ? scalar.type : undefined;
  const block = scalar.type === 'BLOCK_LITERAL' || scalar.type === 'BLOCK_FOLDED';
  const body = block ? text.indexOf('\n', start) + 1 || end : start + Number(quoted !== undefined);

  let seen = 0;
  let found: number | undefined;
  let reached = body;
  for (const unit of text.slice(body, quoted ? end - 1 : end).matchAll(UNITS[quoted ?? 'other'])) {
    seen += solidLength(unit[0]);
    reached = body + unit.index + unit[0].length;
    if (seen > first) found ??= body + unit.index;
    if (seen >= last) break;
  }
  return [found ?? reached, reached];
}

function solidLength(unit: string): number {
  if (/^\\([nt \t\n]|[xuU]0*(20|9|[aA]))$/.test(unit)) return 0;
  return /^\\U(?!0000)/.test(unit) ? 2 : 1;
}
