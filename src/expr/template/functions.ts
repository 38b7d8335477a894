import { isObject } from '../../plan';
import { parseJson } from '../json';
import type { Meter } from '../meter';
import { printf } from './printf';
import { isAbsent, isTrue, keysOf, kindOf, member, textOf, type Datum } from './value';

interface TemplateFunction {
  /** Its arguments. A final "..." allows any number more. */
  usage: string;
  apply(args: Datum[], meter: Meter): Datum;
  /** No argument is evaluated after one with this truth. */
  stopsAt?: boolean;
}

const TABLE = {
  and: { usage: 'A ...', stopsAt: false, apply: (args) => args.at(-1) },
  or: { usage: 'A ...', stopsAt: true, apply: (args) => args.at(-1) },
  not: { usage: 'A', apply: ([value], meter) => !isTrue(value, meter) },
  eq: { usage: 'A B ...', apply: ([a, ...others], meter) => others.some((b) => equal(a, b, meter)) },
  ne: { usage: 'A B', apply: ([a, b], meter) => !equal(a, b, meter) },
  lt: { usage: 'A B', apply: ([a, b], meter) => order(a, b, meter) < 0 },
  le: { usage: 'A B', apply: ([a, b], meter) => order(a, b, meter) <= 0 },
  gt: { usage: 'A B', apply: ([a, b], meter) => order(a, b, meter) > 0 },
  ge: { usage: 'A B', apply: ([a, b], meter) => order(a, b, meter) >= 0 },
  len: { usage: 'VALUE', apply: ([value], meter) => length(value, meter) },
  index: { usage: 'VALUE ...', apply: ([value, ...keys]) => keys.reduce(member, value) },
  printf: { usage: 'FORMAT ...', apply: ([format, ...args], meter) => printf(string(format, 'printf'), args, meter) },
  json: { usage: 'VALUE', apply: ([value], meter) => meter.scan(JSON.stringify(value ?? null)) },
  join: { usage: 'LIST SEPARATOR', apply: join },
  default: {
    usage: 'FALLBACK VALUE',
    apply: ([fallback, value]) => (isAbsent(value) || value === '' ? fallback : value),
  },
  fromJson: { usage: 'TEXT', apply: ([text], meter) => fromJson(text, meter) },
  list: {
    usage: 'VALUE',
    apply: ([value], meter) =>
      texts(value, meter, 3)
        .map((text) => `- ${text}`)
        .join('\n'),
  },
  raw: { usage: 'VALUE', apply: ([value]) => value },
} satisfies Record<string, TemplateFunction>;

export type FunctionName = keyof typeof TABLE;
export const FUNCTIONS: Record<FunctionName, TemplateFunction> = TABLE;

export function isFunctionName(name: string): name is FunctionName {
  return Object.hasOwn(FUNCTIONS, name);
}

function equal(a: Datum, b: Datum, meter: Meter): boolean {
  if (isAbsent(a) || isAbsent(b)) return isAbsent(a) && isAbsent(b);
  return typeof a === 'boolean' && typeof b === 'boolean' ? a === b : order(a, b, meter) === 0;
}

function order(a: Datum, b: Datum, meter: Meter): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a !== 'string' || typeof b !== 'string') throw new Error(`cannot compare ${kindOf(a)} with ${kindOf(b)}`);
  meter.scan(a.length < b.length ? a : b);
  return a === b ? 0 : a < b ? -1 : 1;
}

function length(value: Datum, meter: Meter): number {
  if (isAbsent(value)) return 0;
  if (typeof value === 'string') return new TextEncoder().encode(meter.scan(value)).length;
  if (Array.isArray(value)) return value.length;
  if (isObject(value)) return keysOf(value, meter).length;
  throw new Error(`${kindOf(value)} has no length`);
}

function string(value: Datum, name: string): string {
  if (typeof value !== 'string') throw new Error(`${name} needs a string, and was given ${kindOf(value)}`);
  return value;
}

function join([first, second]: Datum[], meter: Meter): string {
  // A pipe puts the list last.
  const [list, separator] = typeof second === 'string' ? [first, second] : [second, string(first, 'join')];
  return texts(list, meter, separator.length).join(separator);
}

/** A lone value counts as a list of one. Each item will be given `padding` more characters. */
function texts(value: Datum, meter: Meter, padding: number): string[] {
  let total = 0;
  return (Array.isArray(value) ? value : isAbsent(value) ? [] : [value]).map((item) => {
    const text = meter.scan(textOf(item, meter));
    meter.spend(1 + padding / 32);
    meter.allowText((total += text.length + padding));
    return text;
  });
}

function fromJson(value: Datum, meter: Meter): Datum {
  if (isAbsent(value)) return undefined;
  const text = meter.scan(string(value, 'fromJson'));
  try {
    return parseJson(text);
  } catch {
    // The parser's own message quotes the text, and differs between versions of Node.
    throw new Error('fromJson was given text that is not JSON');
  }
}
