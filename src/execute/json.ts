import type { Json } from '../plan';

/** Undefined if the text is not JSON, or nests too deeply to be stored: the reviver makes that fail here. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text, (_, value: Json) => value) as Json;
  } catch {
    return undefined;
  }
}
