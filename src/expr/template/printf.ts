import type { Meter } from '../meter';
import { isAbsent, kindOf, textOf, type Datum } from './value';

const MAX_WIDTH = 1000;
const MAX_DECIMALS = 100;
const DIRECTIVE = /%([-+0 #]*)([1-9]\d*)?(?:\.(\d*))?([^]?)/g;
const RADIX: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };
const PREFIX: Record<string, string> = { b: '0b', o: '0', x: '0x', X: '0X' };

interface Directive {
  flags: string;
  width: number;
  precision: number | undefined;
  verb: string;
}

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
      const piece = meter.scan(formatValue(value, { flags, width: size, precision, verb }, meter));
      meter.allowText((total += piece.length));
      return piece;
    });
  if (used < args.length) throw new Error(`printf was given ${args.length} values, and its format uses ${used}`);
  return meter.scan(text);
}

function formatValue(value: Datum, directive: Directive, meter: Meter): string {
  const { flags, precision = 0, verb } = directive;
  if (typeof value !== 'number' || 'sqt'.includes(verb)) return pad('', formatText(value, directive, meter), directive);
  if (precision > MAX_DECIMALS) throw new Error(`printf prints at most ${MAX_DECIMALS} decimals`);
  const sign = value < 0 ? '-' : (['+', ' '].find((flag) => verb !== 'v' && flags.includes(flag)) ?? '');
  const size = Math.abs(value);
  if (verb in RADIX) return formatInteger(sign, size, directive);
  return pad(sign, verb === 'v' ? textOf(size, meter) : formatFloat(size, directive), directive);
}

/** Zeros go between the sign and the rest. */
function pad(sign: string, body: string, { flags, width }: Pick<Directive, 'flags' | 'width'>): string {
  const missing = Math.max(0, width - sign.length - characters(body, width).length);
  if (flags.includes('-')) return sign + body + ' '.repeat(missing);
  return flags.includes('0') ? sign + '0'.repeat(missing) + body : ' '.repeat(missing) + sign + body;
}

/** The first code points of a text. */
function characters(text: string, count: number): string[] {
  return Array.from(text.slice(0, 2 * count)).slice(0, count);
}

function formatText(value: Datum, { precision, verb }: Directive, meter: Meter): string {
  if (!isAbsent(value) && !'vsq'.includes(verb) && !(verb === 't' && typeof value === 'boolean')) {
    throw new Error(`printf cannot print ${kindOf(value)} with "%${verb}"`);
  }
  const whole = textOf(value, meter);
  if (precision !== undefined) meter.spend(Math.min(precision, whole.length) / 4);
  const text = precision === undefined ? whole : characters(whole, precision).join('');
  return verb === 'q' ? JSON.stringify(text) : text;
}

function formatInteger(sign: string, size: number, { flags, width, precision, verb }: Directive): string {
  if (!Number.isInteger(size)) throw new Error(`printf cannot print a fraction with "%${verb}"`);
  const least = precision ?? (flags.includes('0') && !flags.includes('-') ? width - sign.length : 1);
  const digits = (size === 0 && precision === 0 ? '' : BigInt(size).toString(RADIX[verb])).padStart(least, '0');
  const prefixed = flags.includes('#') && !(verb === 'o' && digits.startsWith('0'));
  const body = (prefixed ? (PREFIX[verb] ?? '') : '') + (verb === 'X' ? digits.toUpperCase() : digits);
  return pad(sign, body, { flags: flags.replaceAll('0', ''), width });
}

function formatFloat(size: number, { precision = 6, verb }: Directive): string {
  if ('fF'.includes(verb)) return fixed(size, precision);
  return size
    .toExponential(precision)
    .replace(/e([+-])(\d+)$/, (_, sign: string, power: string) => verb + sign + power.padStart(2, '0'));
}

function fixed(size: number, decimals: number): string {
  if (size >= 1e21) return `${BigInt(size).toString()}${(0).toFixed(decimals).slice(1)}`;
  // JavaScript rounds an exact half up. Go rounds it to the even digit.
  const exactHalf = (size * 2 ** (decimals + 1)) % 2 === 1 && decimals < MAX_DECIMALS;
  const down = exactHalf ? size.toFixed(decimals + 1).replace(/\.?5$/, '') : '';
  return /[02468]$/.test(down) ? down : size.toFixed(decimals);
}
