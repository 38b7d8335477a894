import { KiB } from '../plan';

/**
 * The size of a chunk, and of the answer to a query. An answer may share a 4 MB message with a workflow task's
 * commands, and a larger message terminates the workflow.
 */
export const PART_BYTES = 512 * KiB;

const HEADER_BYTES = 8;

export interface Part {
  version: number;
  /** How many parts there are. With none, the value cannot be had just now. */
  count: number;
  bytes: Uint8Array;
}

export function toBytes(value: unknown): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(value));
}

export function fromBytes(parts: Uint8Array[]): unknown {
  const decoder = new TextDecoder();
  return JSON.parse(parts.map((part) => decoder.decode(part, { stream: true })).join(''));
}

export function split(bytes: Uint8Array): Uint8Array[] {
  const length = Math.ceil(bytes.length / PART_BYTES);
  return Array.from({ length }, (_, at) => bytes.subarray(at * PART_BYTES, (at + 1) * PART_BYTES));
}

/** Binary, since JSON text inside JSON would have no bound on its size. */
export function framePart({ version, count, bytes }: Part): Uint8Array {
  const frame = new Uint8Array(HEADER_BYTES + bytes.length);
  const header = new DataView(frame.buffer);
  header.setUint32(0, version);
  header.setUint32(4, count);
  frame.set(bytes, HEADER_BYTES);
  return frame;
}

export function unframePart(frame: Uint8Array): Part {
  const header = new DataView(frame.buffer, frame.byteOffset);
  return { version: header.getUint32(0), count: header.getUint32(4), bytes: frame.subarray(HEADER_BYTES) };
}
