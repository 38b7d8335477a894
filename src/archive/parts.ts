import type { PartRequest, Subject } from '../plan';
import { unframePart } from './bytes';

/** Reads a value of any size out of an open saga, by queries. Null if the saga cannot give it, or all of it, just now. */
export async function pullParts(
  subject: Subject,
  query: (request: PartRequest) => Promise<Uint8Array>,
): Promise<Uint8Array[] | null> {
  const parts: Uint8Array[] = [];
  for (let version: number | undefined; ;) {
    const part = unframePart(await query({ ...subject, part: parts.length, version }));
    if (part.count === 0) return null;
    if (parts.push(part.bytes) === part.count) return parts;
    version = part.version;
  }
}
