export type Json = null | boolean | number | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The size of a value as UTF-8 JSON, which is how Temporal stores it. */
export function byteSize(value: unknown): number {
  if (value === undefined) return 0;
  const text = JSON.stringify(value);
  // The workflow sandbox has no Buffer, and nearly all JSON is ASCII.
  return /[^\0-\x7f]/.test(text) ? new TextEncoder().encode(text).length : text.length;
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
