import { Context } from '@temporalio/activity';
import { sagaError, type Outcome, type RunRequest, type SagaError } from '../src/plan';

/** `forgotten`: Temporal has given this activity up for dead, so nobody will hear how it ends. */
type Cause = 'deadline' | 'cancel' | 'shutdown' | 'forgotten';

/** Node runs a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Tells a task's work when to stop. The deadline is kept here, since Temporal's would leave the work running. */
export class Stop {
  cause?: Cause;
  /** The work has ended. */
  over = false;
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  private timer?: NodeJS.Timeout;

  constructor(private readonly request: RunRequest) {
    this.countDown(request.task.timeoutMs);
    const context = Context.current();
    context.cancelled.catch(() => {
      const { cancelRequested, workerShutdown, notFound, timedOut } = context.cancellationDetails ?? {};
      if (notFound || timedOut) this.abort('forgotten');
      else if (cancelRequested) this.abort('cancel');
      // Work that may not run twice is left to finish, however long the shutdown then takes.
      else if (workerShutdown && request.repeatable) this.abort('shutdown');
    });
  }

  dispose(): void {
    this.over = true;
    clearTimeout(this.timer);
  }

  /** What an outcome comes to, given that the work was told to stop. */
  judge(outcome: Outcome): Outcome {
    if (!this.cause || outcome.kind === 'lost' || outcome.kind === 'unstarted') return outcome;
    const finished = outcome.kind !== 'failed' || outcome.effect === 'refused';
    if (finished && this.cause !== 'deadline') return outcome;
    if (this.cause === 'shutdown' || this.cause === 'forgotten') return { kind: 'lost', cause: 'shutdown' };
    const { entries, usage, wrote } = outcome;
    const output = 'output' in outcome ? outcome.output : undefined;
    return { kind: 'failed', effect: 'unknown', error: this.error(), output, entries, usage, wrote };
  }

  error(): SagaError {
    return this.cause === 'deadline'
      ? sagaError('STEP_TIMED_OUT', `it ran out of time after ${this.request.task.timeoutMs / 1000} s`)
      : sagaError('CANCELLED', 'it was stopped while it ran');
  }

  private countDown(ms: number): void {
    const step = Math.min(ms, MAX_TIMER_MS);
    this.timer = setTimeout(() => (ms > step ? this.countDown(ms - step) : this.abort('deadline')), step);
  }

  private abort(cause: Cause): void {
    if (!this.cause || cause === 'forgotten') this.cause = cause;
    const { message } = this.error();
    this.controller.abort(new DOMException(message, cause === 'deadline' ? 'TimeoutError' : 'AbortError'));
  }
}
