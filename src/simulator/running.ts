import type { Outcome } from '../plan';
import { SimulationError } from './error';

/** Longer than a script takes to be killed. */
const GRACE_MS = 4000;
/** Node runs a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Real work with a deadline. If it will not stop, its outcome rejects, so that no test waits for ever. */
export class Running {
  readonly outcome: Promise<Outcome>;
  stopped = false;
  private readonly controller = new AbortController();
  private timer: NodeJS.Timeout;
  private abandon?: (error: Error) => void;

  constructor(
    private readonly row: string,
    timeoutMs: number,
    work: (signal: AbortSignal) => Promise<Outcome>,
  ) {
    this.timer = setTimeout(() => this.stop(), Math.min(timeoutMs, MAX_TIMER_MS));
    this.outcome = new Promise((resolve, reject) => {
      this.abandon = reject;
      work(this.controller.signal).then(resolve, reject);
    });
  }

  stop(): void {
    if (this.stopped) return;
    this.stopped = true;
    clearTimeout(this.timer);
    const advice = 'Have it watch ctx.signal, or script it with { timeout: true }.';
    const error = new SimulationError(`${this.row} was told to stop, and is still running. ${advice}`);
    this.timer = setTimeout(() => this.abandon?.(error), GRACE_MS);
    this.controller.abort(new DOMException('it was stopped while it ran', 'TimeoutError'));
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
