import type { Meter } from '../meter';
import { isAbsent, kindOf, textOf, type Datum } from './value';

const MAX_WIDTH = 1000;
const MAX_DECIMALS = 100;
const DIRECTIVE = /%([-+0 #]*)([1-9]\d*)?(?:\.(\d*))?([^]?)/g;
const RADIX: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };
const PREFIX: Record<string, string> = { b: '0b', o: '0', x: '0x', X: '0X' };

/** Where Go would print a complaint such as `%!d(string=a)` into the text, this throws. */
export function printf(format: string, args: Datum[], meter: Meter): string {
  let used = 0;
  let total = format.length;
  const text = meter
    .scan(format)
    .replace(DIRECTIVE, (_, flags: string, width: string | undefined, digits: string | undefined, verb: string) => {
      meter.spend(1);
      if (verb === '%') return '%';
      if (!/[vsqtdboxXfFeE]/.test(verb)) throw new Error(`printf has no verb "%${verb}"`);
      if (used === args.length) throw new Error(`printf has no argument for "%${verb}"`);
      const size = Number(width ?? 0);
      if (size > MAX_WIDTH) throw new Error(`a printf width may be at most ${MAX_WIDTH}`);
      const value = args[used++];
      const precision = digits === undefined ? undefined : Number(digits);
      const [lead, body] =
        typeof value === 'number' && !'sqt'.includes(verb)
          ? formatNumber(value, verb, flags, precision, meter)
          : ['', formatText(value, verb, precision, meter)];
      const piece = pad(lead, meter.scan(body), size, flags);
      meter.allowText((total += piece.length));
      return piece;
    });
  if (used < args.length) throw new Error(`printf was given ${args.length} values, and its format uses ${used}`);
  return meter.scan(text);
}

function pad(lead: string, body: string, width: number, flags: string): string {
  const missing = Math.max(0, width - lead.length - characters(body, width).length);
  if (flags.includes('-')) return lead + body + ' '.repeat(missing);
  return flags.includes('0') ? lead + '0'.repeat(missing) + body : ' '.repeat(missing) + lead + body;
}

/** The first code points of a text. */
function characters(text: string, count: number): string[] {
  return Array.from(text.slice(0, 2 * count)).slice(0, count);
}

function formatText(value: Datum, verb: string, precision: number | undefined, meter: Meter): string {
  if (!isAbsent(value) && !'vsq'.includes(verb) && !(verb === 't' && typeof value === 'boolean')) {
    throw new Error(`printf cannot print ${kindOf(value)} with "%${verb}"`);
  }
  const whole = textOf(value, meter);
  if (precision !== undefined) meter.spend(Math.min(precision, whole.length) / 4);
  const text = precision === undefined ? whole : characters(whole, precision).join('');
  return verb === 'q' ? JSON.stringify(text) : text;
}

/** Gives the sign and prefix apart from the digits, since zeros pad between them. */
function formatNumber(
  value: number,
  verb: string,
  flags: string,
  precision: number | undefined,
  meter: Meter,
): [string, string] {
  if ((precision ?? 0) > MAX_DECIMALS) throw new Error(`printf prints at most ${MAX_DECIMALS} decimals`);
  const sign = value < 0 ? '-' : (['+', ' '].find((flag) => verb !== 'v' && flags.includes(flag)) ?? '');
  const size = Math.abs(value);
  const radix = RADIX[verb];
  let digits: string;
  if (radix) {
    if (!Number.isInteger(size)) throw new Error(`printf cannot print a fraction with "%${verb}"`);
    digits = BigInt(size)
      .toString(radix)
      .padStart(precision ?? 0, '0');
  } else if (verb === 'v') digits = textOf(size, meter);
  else if ('fF'.includes(verb)) digits = fixed(size, precision ?? 6);
  else digits = size.toExponential(precision ?? 6).replace(/(?<=e[+-])\d$/, '0$&');
  return [
    sign + (flags.includes('#') ? (PREFIX[verb] ?? '') : ''),
    'XE'.includes(verb) ? digits.toUpperCase() : digits,
  ];
}

function fixed(size: number, decimals: number): string {
  if (size >= 1e21) return `${BigInt(size).toString()}${(0).toFixed(decimals).slice(1)}`;
  // JavaScript rounds an exact half up. Go rounds it to the even digit.
  const exactHalf = (size * 2 ** (decimals + 1)) % 2 === 1 && decimals < MAX_DECIMALS;
  const down = exactHalf ? size.toFixed(decimals + 1).replace(/\.?5$/, '') : '';
  return /[02468]$/.test(down) ? down : size.toFixed(decimals);
}
