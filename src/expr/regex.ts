import type { RE2JS } from 're2js';
import { messageOf } from '../plan';
import { memoBySource } from './memo';
import type { Meter } from './meter';

const LONGEST_PATTERN = 1000;

/** RE2 never backtracks. JavaScript's own engine can take minutes over thirty characters. */
export const compileRegex = memoBySource((pattern): RE2JS => {
  if (pattern.length > LONGEST_PATTERN) throw new Error(`a pattern may have at most ${LONGEST_PATTERN} characters`);
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and few blueprints need it
  const library = require('re2js') as { RE2JS: typeof RE2JS };
  try {
    return library.RE2JS.compile(pattern);
  } catch (error) {
    throw new Error(`not an RE2 pattern (${messageOf(error)})`, { cause: error });
  }
});

export function testRegex(pattern: string, text: string, extent: 'whole' | 'part', meter: Meter): boolean {
  const regex = compileRegex(pattern);
  // Compiling is charged even when it was remembered: the cost must not depend on what ran before.
  meter.spend(Math.ceil(regex.programSize() * (10 + text.length / 8)));
  return extent === 'whole' ? regex.testExact(text) : regex.test(text);
}
