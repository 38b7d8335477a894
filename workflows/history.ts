import { KiB, MiB } from '../src/plan';

/** The events that each thing adds to a history, with the workflow task that it leads to. */
export const EVENTS = { activity: 6, local: 1, timer: 5, child: 9, signal: 4, upsert: 2 } as const;

/**
 * The commands of one workflow task. With the results of its local activities and the answer to a query, that is well
 * under the 4 MB at which Temporal terminates the workflow.
 */
export const TASK_BYTES = 1.5 * MiB;
export const LOCAL_RESULT_BYTES = 512 * KiB;

/** Temporal terminates a workflow at 50 MB of history. */
const MAX_BYTES = 40 * MiB;
const DUE_BYTES = 4 * MiB;

/** A local activity's result is stored, and a signal is heard, only when the workflow task ends. */
const CHAIN = { length: 500, ms: 1000 };

/**
 * What this run has put in its history, and what it has room for. The run counts for itself: Temporal's figures stand
 * still during local activities, and know nothing of results that are still to come.
 */
export class History {
  private events = 0;
  private bytes = 0;
  private reserved = 0;
  private dueBytes = DUE_BYTES;
  /** Running totals, and how much of each is known to be in workflow tasks that have ended. */
  private readonly issued = { bytes: 0, locals: 0, ms: 0 };
  private flushed = { ...this.issued };
  private limits = { due: Infinity, full: Infinity };

  /** Counts commands. Call the result when the server has answered one, which shows that it has them all. */
  send(events: number, bytes = 0): () => void {
    this.receive(events, bytes);
    this.issued.bytes += bytes + 1;
    const mark = { ...this.issued };
    return () => {
      if (mark.bytes > this.flushed.bytes) this.flushed = mark;
    };
  }

  receive(events: number, bytes: number): void {
    this.events += events;
    this.bytes += bytes;
  }

  startLocal(): void {
    this.issued.locals += 1;
  }

  endLocal(bytes: number, ms: number): void {
    this.send(EVENTS.local, bytes);
    this.issued.ms += ms;
  }

  /** Holds room for a result. Call what it gives once that has come. */
  reserve(bytes: number): () => void {
    this.reserved += bytes;
    return () => (this.reserved -= bytes);
  }

  /** Call once the state is loaded. A large one costs as much again to carry on, so it earns a longer run. */
  begin(events: number): void {
    this.limits = { due: this.events + events, full: this.events + 2.5 * events };
    this.dueBytes = Math.min(2 * this.bytes + DUE_BYTES, MAX_BYTES - DUE_BYTES);
  }

  fitsTask(bytes: number): boolean {
    const unflushed = this.issued.bytes - this.flushed.bytes;
    return unflushed + bytes <= TASK_BYTES + 64 * KiB;
  }

  fitsRun(bytes: number): boolean {
    return this.bytes + this.reserved + bytes <= MAX_BYTES;
  }

  chainIsLong(): boolean {
    return this.issued.locals - this.flushed.locals >= CHAIN.length || this.issued.ms - this.flushed.ms >= CHAIN.ms;
  }

  /** The run should continue as new at its next idle moment. */
  isDue(): boolean {
    return this.events >= this.limits.due || this.bytes >= this.dueBytes;
  }

  /** Nothing more may start, so that there is an idle moment. */
  isFull(): boolean {
    return this.events >= this.limits.full || this.bytes >= this.dueBytes + 4 * DUE_BYTES;
  }
}
