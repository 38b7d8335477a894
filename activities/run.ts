import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';
import type { MetricMeter } from '@temporalio/common';
import type { Executor } from '../src/execute';
import {
  byteSize,
  messageOf,
  OUTCOME_FAILURE,
  OVERDUE_SIGNAL,
  type LocalResult,
  type Outcome,
  type Parcel,
  type RunRequest,
  type Task,
} from '../src/plan';
import { parcel } from './archive';
import { heartbeating, ownSaga } from './context';
import { logOf, Reporter } from './report';
import { Stop } from './stop';
import { Threads } from './threads';

const REMINDER_MS = 5000;
/** No signal or cancel reaches a saga while a local activity runs, so a slower read starts over as a recorded one. */
const LOCAL_MS = 5000;

/** Runs tasks, and returns only once their work has stopped. */
export class Runner {
  private readonly threads = new Threads();
  private readonly readOnly: Set<string>;
  private readonly reporter: Reporter;
  /** The work that is under way here, by row. Temporal may have given it up, and sent the next attempt or the undo. */
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(
    private readonly executor: Executor,
    private readonly graceMs: number,
    meter: MetricMeter,
  ) {
    this.readOnly = new Set(executor.readOnly());
    this.reporter = new Reporter(meter);
  }

  run(request: RunRequest): Promise<Parcel<Outcome>> {
    return heartbeating(async () => {
      const outcome = await this.attempt(request);
      const result = await parcel(outcome, request.allowance);
      if (outcome.kind !== 'failed') return result;
      // Thrown, so that Temporal's UI and traces show a failure. A codec covers the details, but not the message.
      const { code: message } = outcome.error;
      throw ApplicationFailure.create({ message, type: OUTCOME_FAILURE, details: [result], category: 'BENIGN' });
    });
  }

  async runLocal(request: RunRequest): Promise<LocalResult> {
    // The saga knows the handlers as they were when it started, and this one may have gained an effect since.
    if (!this.isReadOnly(request.task)) return { ms: 0 };
    const start = Date.now();
    const timeoutMs = Math.min(request.task.timeoutMs, LOCAL_MS);
    const outcome = await this.attempt({ ...request, task: { ...request.task, timeoutMs } });
    const cutShort =
      timeoutMs < request.task.timeoutMs && outcome.kind === 'failed' && outcome.error.code === 'STEP_TIMED_OUT';
    return { ms: Date.now() - start, ...(!cutShort && byteSize(outcome) <= request.allowance && { outcome }) };
  }

  private isReadOnly({ job }: Task): boolean {
    return job.kind === 'handler' && this.readOnly.has(job.name);
  }

  private async attempt(request: RunRequest): Promise<Outcome> {
    const { task } = request;
    const start = Date.now();
    const log = logOf(task);
    let conversation;
    try {
      conversation = await this.threads.conversationOf(request);
    } catch (thrown) {
      log.warn('The conversation could not be read', { cause: messageOf(thrown) });
      return { kind: 'unstarted', lacking: 'read its conversation' };
    }
    const stop = new Stop(request);
    const work = (): Promise<Outcome> => this.executor.execute(task, { signal: stop.signal, log, conversation });
    try {
      const outcome = stop.judge(
        await (this.isReadOnly(task) ? untilStopped(work, stop) : this.alone(request, work, stop)),
      );
      this.threads.keep(request, conversation, outcome);
      this.reporter.report(task, outcome, Date.now() - start, log);
      return outcome;
    } finally {
      stop.dispose();
    }
  }

  /** Runs the work after any other of its row, and tells the saga if it will not stop. */
  private async alone(request: RunRequest, work: () => Promise<Outcome>, stop: Stop): Promise<Outcome> {
    const row = request.task.key.replace(/-undo$/, '');
    const start = (): Promise<Outcome> | Outcome => (stop.cause ? stopped(stop) : work());
    const running = this.underWay.get(row)?.then(start, start) ?? work();
    const leave = (): void => {
      if (this.underWay.get(row) === running) this.underWay.delete(row);
    };
    this.underWay.set(row, running);
    const saga = ownSaga();
    stop.signal.addEventListener('abort', () => {
      // Once the saga knows, an operator decides, and may well choose not to wait.
      void reportOverdue(saga, request, stop, this.graceMs).then((told) => told && leave());
    });
    return running.finally(leave);
  }
}

/** Says whether it had to. */
async function reportOverdue(
  saga: WorkflowHandle,
  { task, ticket }: RunRequest,
  stop: Stop,
  graceMs: number,
): Promise<boolean> {
  for (let wait = graceMs; ; wait = REMINDER_MS) {
    await sleep(wait, undefined, { ref: false });
    if (stop.over || (stop.cause !== 'deadline' && stop.cause !== 'cancel')) return false;
    const sent = await saga.signal(OVERDUE_SIGNAL, { seq: task.seq, ticket }).then(
      () => true,
      () => false,
    );
    if (sent) return true;
  }
}

function stopped(stop: Stop): Outcome {
  return { kind: 'failed', effect: 'none', error: stop.error() };
}

/** Work without side effects need not be waited for. */
function untilStopped(work: () => Promise<Outcome>, stop: Stop): Promise<Outcome> {
  return Promise.race([work(), once(stop.signal, 'abort').then(() => stopped(stop))]);
}
