import { isObject, type Json } from '../../plan';
import type { Meter } from '../meter';

/** Undefined is an absent value. */
export type Datum = Json | undefined;

export function isAbsent(value: Datum): value is null | undefined {
  return value === undefined || value === null;
}

export function textOf(value: Datum, meter: Meter): string {
  if (isAbsent(value)) return '';
  if (typeof value === 'object') return meter.scan(JSON.stringify(value));
  return typeof value === 'number' ? decimal(value) : String(value);
}

/** JavaScript turns to an exponent for very large and very small numbers, which few programs accept. */
function decimal(value: number): string {
  return String(value).replace(/(\d)\.?(\d*)e(.*)/, (_, first: string, rest: string, exponent: string) => {
    const power = Number(exponent);
    return power > 0 ? first + rest.padEnd(power, '0') : `0.${'0'.repeat(-power - 1)}${first}${rest}`;
  });
}

export function keysOf(value: object, meter: Meter): string[] {
  const keys = Object.keys(value);
  meter.spend(keys.length);
  return keys;
}

export function isTrue(value: Datum, meter: Meter): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isObject(value) ? keysOf(value, meter).length > 0 : Boolean(value);
}

export function kindOf(value: Datum): string {
  if (isAbsent(value)) return 'an absent value';
  if (typeof value !== 'object') return `a ${typeof value}`;
  return Array.isArray(value) ? 'a list' : 'an object';
}

export function member(value: Datum, key: Datum): Datum {
  if (isAbsent(value)) return undefined;
  if (isObject(value) && typeof key === 'string') return Object.hasOwn(value, key) ? value[key] : undefined;
  if (Array.isArray(value) && typeof key === 'number') {
    if (!(key in value)) throw new Error(`index ${key} is out of range for a list of ${value.length}`);
    return value[key];
  }
  throw new Error(
    typeof key === 'string' ? `${kindOf(value)} has no fields` : `cannot index ${kindOf(value)} with ${kindOf(key)}`,
  );
}
