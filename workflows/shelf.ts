import { uuid4 } from '@temporalio/workflow';
import { fromBytes, toBytes } from '../src/archive/bytes';
import { placeOf, type Parcel, type Seal, type SealedPage, type StoredRow } from '../src/plan';
import { recorded } from './activities';
import { EVENTS, type History } from './history';

/** How many pages may wait to be sealed before the saga waits for them. */
const MAX_BACKLOG = 4;
/** Keeps the chunks in one workflow task to a few megabytes. */
const READS_AT_ONCE = 4;

function rangeOf(numbers: number[]): [number, number] {
  return [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
}

/** The saga's side of the archive. An activity fetches what is to be sealed by query, so it never enters history. */
export class Shelf {
  /** What is being sealed, by name. */
  readonly outbox = new Map<string, Uint8Array>();
  pages: Record<number, SealedPage> = {};
  private readonly backlog = new Map<number, { rows: StoredRow[]; sealed: Promise<void> }>();
  private latest: Promise<unknown> = Promise.resolve();

  constructor(private readonly history: History) {}

  isBehind(): boolean {
    return this.backlog.size >= MAX_BACKLOG;
  }

  /** The rows that have left the engine, and are not yet in the archive. */
  unsealedRows(): StoredRow[] {
    return [...this.backlog.values()].flatMap(({ rows }) => rows);
  }

  /** Pages are sealed one at a time, since Temporal queues only one query for a busy workflow. */
  put(page: number, rows: StoredRow[]): Promise<void> {
    const sealed = this.latest.then(async () => {
      const seal = await this.seal(toBytes(rows));
      this.pages[page] = {
        id: page,
        seqs: rangeOf(rows.map(({ seq }) => seq)),
        places: rangeOf(rows.map(placeOf)),
        seal,
      };
      this.backlog.delete(page);
    });
    this.backlog.set(page, { rows, sealed });
    this.latest = sealed;
    return sealed;
  }

  /** The page stays listed until `drop`, so that no query misses its rows. */
  async take(page: number): Promise<StoredRow[]> {
    await this.backlog.get(page)?.sealed;
    return this.unpack<StoredRow[]>({ seal: this.pages[page]?.seal ?? [] });
  }

  drop(page: number): Seal {
    const seal = this.pages[page]?.seal ?? [];
    delete this.pages[page];
    return seal;
  }

  async seal(bytes: Uint8Array): Promise<Seal> {
    const name = uuid4();
    this.outbox.set(name, bytes);
    const seal = await this.ask(recorded('sagaloop.seal', name));
    this.outbox.delete(name);
    return seal;
  }

  async unpack<T>(parcel: Parcel<T>): Promise<T> {
    if ('value' in parcel) return parcel.value;
    const parts: Uint8Array[] = [];
    while (parts.length < parcel.seal.length) {
      const batch = parcel.seal.slice(parts.length, parts.length + READS_AT_ONCE);
      parts.push(...(await Promise.all(batch.map((chunk) => this.ask(recorded('sagaloop.read', chunk))))));
    }
    for (const part of parts) this.history.receive(0, part.length);
    return fromBytes(parts) as T;
  }

  /** For a parcel that is read only once. */
  async consume<T>(parcel: Parcel<T>): Promise<T> {
    const value = await this.unpack(parcel);
    if ('seal' in parcel) await this.release(parcel.seal);
    return value;
  }

  async release(seal: Seal): Promise<void> {
    if (seal.length > 0) await this.ask(recorded('sagaloop.release', seal));
  }

  private async ask<T>(activity: Promise<T>): Promise<T> {
    const answered = this.history.send(EVENTS.activity);
    const result = await activity;
    answered();
    return result;
  }
}
