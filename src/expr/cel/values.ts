import type { Json } from '../../plan';
import { textCost } from '../meter';
import { library } from './tree';

/** Values in a scope never change, so each is converted, and weighed, once. */
const converted = new WeakMap<object, unknown>();
const weights = new WeakMap<object, number>();

export function isMap(value: unknown): value is Map<unknown, unknown> {
  return value instanceof Map;
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** Objects become Maps: the library tells a plain object's type by its `constructor`, which data may overwrite. */
export function toCel(value: Json): unknown {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  let result = converted.get(value);
  if (!result) {
    if (Array.isArray(value)) result = Array.from(value, toCel);
    else {
      const map = new Map<string, unknown>();
      for (const key of Object.keys(value)) map.set(key, toCel(value[key] ?? null));
      result = map;
    }
    converted.set(value, result);
  }
  return result;
}

export function toJson(value: unknown): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint') {
    if (!Number.isSafeInteger(Number(value))) throw new Error(`${value} is too large for a JSON number`);
    return Number(value);
  }
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) throw new Error(`${value} is not a JSON number`);
    // JSON has no -0, and a value must be the same after it has been stored.
    return value + 0;
  }
  if (isList(value)) return value.map(toJson);
  if (isMap(value)) return Object.fromEntries(Array.from(value, ([key, field]) => [String(key), toJson(field)]));
  if (value instanceof Date) return value.toISOString();
  if (value instanceof library().Optional) return toJson(unwrap(value));
  if (isDuration(value)) return `${Number(value) / 1000}s`;
  throw new Error('its result is a type, which JSON cannot hold');
}

/** An optional's value, or null. Any other value is itself. */
export function unwrap(value: unknown): unknown {
  return value instanceof library().Optional ? value.orValue(null) : value;
}

function isDuration(value: unknown): boolean {
  return typeof value === 'object' && value !== null && 'nanos' in value;
}

/** The library types a list or map by its first element, and so finds `{a: 1, b: ''}` unlike `{b: '', a: 1}`. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a === 'bigint' || typeof a === 'number') return (typeof b === 'bigint' || typeof b === 'number') && a == b;
  if (typeof a !== 'object') return false;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((element, i) => equal(element, b[i]));
  if (isMap(a)) return isMap(b) && a.size === b.size && [...a].every(([key, field]) => equal(field, b.get(key)));
  if ((a instanceof Date && b instanceof Date) || (isDuration(a) && isDuration(b))) return Number(a) === Number(b);
  const { Optional } = library();
  return a instanceof Optional && b instanceof Optional && equal(a.orValue(undefined), b.orValue(undefined));
}

/** What it costs to pass over a value's own elements or characters. */
export function breadthOf(value: unknown): number {
  if (typeof value === 'string') return textCost(value.length);
  return isList(value) ? value.length : isMap(value) ? value.size : 0;
}

/** What it costs to visit all of a value, however often its parts are shared. */
export function weightOf(wrapped: unknown): number {
  const value = typeof wrapped === 'object' ? unwrap(wrapped) : wrapped;
  if (!isList(value) && !isMap(value)) return breadthOf(value);
  let weight = weights.get(value);
  if (weight === undefined) {
    weight = 0;
    for (const part of isMap(value) ? [...value.keys(), ...value.values()] : value) weight += 1 + weightOf(part);
    weights.set(value, weight);
  }
  return weight;
}
