import { messageOf, type Json } from '../../plan';

export function pretty(value: Json): string {
  return JSON.stringify(value, null, 2);
}

/** On one line, if that is short. */
export function compact(value: Json): string {
  const line = JSON.stringify(value, null, 1).replaceAll(/\n */g, ' ');
  return line.length <= 60 ? line : pretty(value);
}

export function parseJson(what: string, text: string): Json {
  try {
    return JSON.parse(text, (_, value: unknown) => (typeof value === 'number' ? exact(value) : value)) as Json;
  } catch (thrown) {
    throw new Error(`${what} is not valid JSON: ${messageOf(thrown)}`, { cause: thrown });
  }
}

/** An account number of twenty digits would be rounded to someone else's. */
export function exact(value: number): number {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw new Error(`a number near ${value} has too many digits to be sent exactly`);
}
