import { LIMITS } from '../../plan';
import type { Mask } from '../mask';

/** Room for the line that says how much was left out. */
const NOTICE_BYTES = 64;

/** Holds the two ends of a stream, however long it grows. */
export class Capture {
  /** How many the stream has carried. */
  bytes = 0;
  private readonly head: Buffer[] = [];
  private tail: Buffer[] = [];
  private tailBytes = 0;
  private readonly kept: number;

  constructor(private readonly mask: Mask) {
    this.kept = LIMITS.streamBytes + mask.longest;
  }

  add(chunk: Buffer): void {
    if (this.bytes < this.kept) this.head.push(chunk);
    this.bytes += chunk.length;
    this.tail.push(chunk);
    this.tailBytes += chunk.length;
    if (this.tailBytes > 2 * this.kept) {
      this.tail = [Buffer.concat(this.tail).subarray(-this.kept)];
      this.tailBytes = this.kept;
    }
  }

  /** Not masked. Undefined if the stream passed its limit. */
  whole(): string | undefined {
    return this.bytes > LIMITS.streamBytes ? undefined : Buffer.concat(this.head).toString();
  }

  /** Masked. Past the limit, which may only be lowered, it is the head, a notice and the tail. */
  text(limit = LIMITS.streamBytes): string {
    const head = Buffer.concat(this.head);
    if (this.bytes <= limit) return this.mask.text(head.toString());
    const half = Math.floor((limit - NOTICE_BYTES) / 2);
    const tail = Buffer.concat(this.tail);
    const headEnd = characterStart(head, half);
    const tailStart = characterStart(tail, tail.length - half);
    const omitted = this.bytes - headEnd - (tail.length - tailStart);
    return [
      this.mask.text(head.toString(), 0, head.toString('utf8', 0, headEnd).length),
      `[… ${omitted} bytes omitted …]`,
      this.mask.text(tail.toString(), tail.toString('utf8', 0, tailStart).length),
    ].join('\n');
  }
}

/** Steps back over UTF-8 continuation bytes. */
function characterStart(bytes: Buffer, offset: number): number {
  let at = offset;
  while (at > offset - 3 && ((bytes[at] ?? 0) & 0xc0) === 0x80) at--;
  return at;
}
