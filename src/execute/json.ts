import { isTooDeep, type Json } from '../plan';

/** Undefined if the text is not JSON, or nests too deeply to be stored. */
export function parseJson(text: string): Json | undefined {
  try {
    const value = JSON.parse(text) as Json;
    return isTooDeep(value) ? undefined : value;
  } catch {
    return undefined;
  }
}
