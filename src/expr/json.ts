import { isObject, type Json } from '../plan';

export type Key = string | number;

/** Reads only own fields, so `constructor` and `__proto__` are keys like any other. Negative indexes count from the end. */
export function childOf(value: Json | undefined, key: Key): Json | undefined {
  if (typeof key === 'number') return Array.isArray(value) ? value.at(key) : undefined;
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Follows a path such as `checks.0.ok`. A number indexes a list, or names a field of an object. */
export function fieldAt(root: Json, dottedPath: string): Json | undefined {
  return followNames(root, dottedPath.split('.'));
}

export function followNames(root: Json | undefined, names: string[]): Json | undefined {
  let value = root;
  for (const name of names) value = childOf(value, Array.isArray(value) ? keyOf(name) : name);
  return value;
}

export function keyOf(name: string): Key {
  return /^(0|[1-9]\d*)$/.test(name) ? Number(name) : name;
}

/** Strict and deep. The order of an object's keys does not matter, and nothing equals a missing value. */
export function jsonEquals(a: Json | undefined, b: Json): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && b.every((x, i) => jsonEquals(a[i], x));
  if (!isObject(a) || !isObject(b)) return false;
  const entries = Object.entries(b);
  return entries.length === Object.keys(a).length && entries.every(([key, x]) => jsonEquals(childOf(a, key), x));
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Like `JSON.parse`, but a number that it would change, such as a 64-bit id, is kept as its text. */
export function parseJson(text: string): Json {
  const parsed = JSON.parse(text) as Json;
  if (!/\d{16}|\d[eE]/.test(text)) return parsed;
  const survives = (token: string): boolean =>
    token.startsWith('"') || (/[.eE]/.test(token) ? Number.isFinite : Number.isSafeInteger)(Number(token));
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (survives(token) ? token : `"${token}"`))) as Json;
}
