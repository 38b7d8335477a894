import { MiB } from '../plan';

/** A unit is about one node of an expression, one element of a list, or 16 characters. */
const UNITS = 5_000_000;
const CHARACTERS_PER_UNIT = 16;
const LONGEST_TEXT = 8 * MiB;

export function textCost(length: number): number {
  return Math.ceil(length / CHARACTERS_PER_UNIT);
}

/** Bounds one evaluation. It counts work, never time, so that a replay stops at the same place. */
export class Meter {
  private refusal?: Error;

  constructor(private left = UNITS) {}

  spend(units: number): void {
    this.left -= units;
    if (!(this.left >= 0)) this.refuse('it takes too much work to evaluate; do this in a step instead');
  }

  /** Pays for reading or making a text. */
  scan(text: string): string {
    this.spend(textCost(text.length));
    return text;
  }

  /** Call this before building a text, where its length can be known. */
  allowText(length: number): void {
    if (length > LONGEST_TEXT) this.refuse('it builds a text of more than 8 MiB');
  }

  /** CEL swallows errors and goes on, so a refusal is final, and cheap to throw again. */
  private refuse(reason: string): never {
    this.left = -1;
    throw (this.refusal ??= new Error(reason));
  }
}
