import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError, ServiceError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import { closingOf, livePollers, openParcel, summaryOf } from '../archive';
import { FORMAT, WORKFLOWS, type Ending, type Receipt, type SagaSummary } from '../plan';
import { drain } from './connection';
import { SagaClientError, unknownSaga } from './errors';

/** How long an answer may take before the client looks for a reason, and before it gives up. */
const SLOW_MS = 300;
const UNPOLLED_MS = 3000;
const PATIENCE_MS = 30_000;
const QUERY_MS = 8000;

/**
 * gRPC codes that a query gets while its workflow is busy, or between two workers. A worker's connection reports a
 * missed deadline as CANCELLED.
 */
const PASSING = { CANCELLED: 1, DEADLINE_EXCEEDED: 4, RESOURCE_EXHAUSTED: 8, FAILED_PRECONDITION: 9 };

export interface Location {
  run: string;
  taskQueue: string;
  open: boolean;
  closedAt?: Date;
  /** Changes whenever the saga does. */
  mark: string;
  summary: SagaSummary;
}

export interface Closed {
  /** The run that has the record, unless it is the latest and was not named. */
  run?: string;
  /** Unset if that run was terminated. */
  ending?: Ending;
  /** What became of a later request to recover, which changed nothing. */
  declined?: { request_id: string | null; receipt: Receipt };
}

/** One saga as Temporal has it: open and answering queries, or closed with its ending. */
export class Remote {
  constructor(
    private readonly client: Client,
    readonly id: string,
    /** Ends a wait for a worker's answer. */
    private readonly stop?: AbortSignal,
  ) {}

  async locate(): Promise<Location> {
    const found = await this.known(this.client.workflow.getHandle(this.id).describe());
    if (found.type !== WORKFLOWS.saga) throw unknownSaga(this.id);
    const { runId: run, taskQueue, historyLength, status, closeTime: closedAt } = found;
    const open = status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
    return { run, taskQueue, open, closedAt, mark: `${run} ${historyLength}`, summary: summaryOf(found) };
  }

  /** Waits for the saga to close. Needs no worker. */
  async closed(run?: string): Promise<Closed> {
    const closing = await this.known(closingOf(this.client, this.id, run));
    if ('continuedAs' in closing) return this.closed(closing.continuedAs);
    const { epilogue } = closing;
    if (!epilogue) return { run };
    if ('ending' in epilogue) {
      const ending = await this.known(openParcel(this.client, epilogue.ending));
      if (ending.record.format > FORMAT) throw new Error(`The saga "${this.id}" needs a newer sagaloop to read it.`);
      return { run, ending };
    }
    if (epilogue.see === null) throw unknownSaga(this.id);
    return { ...(await this.closed(epilogue.see)), declined: epilogue };
  }

  query<T>(run: string | undefined, name: string, ...args: unknown[]): Promise<T> {
    const handle = this.client.workflow.getHandle(this.id, run);
    return this.known(this.client.withDeadline(Date.now() + QUERY_MS, () => handle.query<T, unknown[]>(name, ...args)));
  }

  signal(name: string, payload: unknown): Promise<void> {
    return this.client.workflow.getHandle(this.id).signal(name, payload);
  }

  /**
   * Asks an open saga with `live`, until that gives something, and a closed one with `closed`. A worker may leave as
   * soon as its saga closes, so a slow query is raced against the closing.
   */
  async ask<T>(at: Location, live: () => Promise<T | null>, closed: (closed: Closed) => T | Promise<T>): Promise<T> {
    if (!at.open) return closed(await this.closed(at.run));
    const first = await this.race<{ closed: Closed } | { answer: T }>((signal) => [
      this.pollClosed(at.run, signal).then((closed) => ({ closed })),
      persist(live, signal).then((answer) => ({ answer })),
      this.giveUp(at.taskQueue, signal),
    ]);
    return 'answer' in first ? first.answer : closed(first.closed);
  }

  /** Repeats `query` until it gives something, unless no worker is there to answer. */
  askWorker<T>(taskQueue: string, query: () => Promise<T | null>): Promise<T> {
    return this.race((signal) => [persist(query, signal), this.giveUp(taskQueue, signal)]);
  }

  /** As `closed`, but in short calls, since on a worker's connection a long one would outlast `signal`. */
  private async pollClosed(run: string, signal: AbortSignal): Promise<Closed> {
    await sleep(SLOW_MS, undefined, { signal });
    const { status } = await this.known(this.client.workflow.getHandle(this.id, run).describe());
    if (status.name === 'RUNNING') return this.pollClosed(run, signal);
    const closing = await this.known(closingOf(this.client, this.id, run));
    return 'continuedAs' in closing ? this.pollClosed(closing.continuedAs, signal) : this.closed(run);
  }

  private async giveUp(taskQueue: string, signal: AbortSignal): Promise<never> {
    await sleep(UNPOLLED_MS, undefined, { signal });
    const polled = (await livePollers(this.client, taskQueue)).length > 0;
    if (polled) await sleep(PATIENCE_MS - UNPOLLED_MS, undefined, { signal });
    throw new SagaClientError('NO_WORKER', `No worker answers on the task queue "${taskQueue}". Is one running?`);
  }

  /** The first to settle wins, and the calls of the others are cut off. */
  private async race<T>(runners: (signal: AbortSignal) => Promise<T>[]): Promise<T> {
    const settled = new AbortController();
    const settle = (): void => settled.abort();
    this.stop?.throwIfAborted();
    this.stop?.addEventListener('abort', settle);
    // The SDK leaves a listener behind for each call.
    setMaxListeners(0, settled.signal);
    let running: Promise<T>[] = [];
    try {
      return await this.client.withAbortSignal(settled.signal, () => Promise.race((running = runners(settled.signal))));
    } finally {
      this.stop?.removeEventListener('abort', settle);
      settle();
      await drain(this.client, running);
    }
  }

  private known<T>(call: Promise<T>): Promise<T> {
    return call.catch((thrown: unknown) => {
      throw thrown instanceof WorkflowNotFoundError ? unknownSaga(this.id) : thrown;
    });
  }
}

async function persist<T>(query: () => Promise<T | null>, signal: AbortSignal): Promise<T> {
  for (let wait = 5; ; wait = Math.min(2 * wait, 200)) {
    const given = await query().catch((thrown: unknown) => {
      if (!isPassing(thrown)) throw thrown;
      return null;
    });
    if (given !== null) return given;
    await sleep(wait, undefined, { signal });
  }
}

function isPassing(thrown: unknown): boolean {
  const cause = thrown instanceof ServiceError ? thrown.cause : undefined;
  return isGrpcServiceError(cause) && Object.values(PASSING).includes(cause.code);
}
