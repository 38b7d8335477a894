import {
  scheduleActivity,
  scheduleLocalActivity,
  sleep,
  TemporalFailure,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { Activities } from '../src/plan';

/** With the sticky queue's time-out, this is how long a saga waits for a dead worker. */
export const HEARTBEAT_TIMEOUT_MS = 8000;

export const PERSISTENT = {
  startToCloseTimeout: '10m',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: '200ms', maximumInterval: '10s' },
} satisfies ActivityOptions;

const MAX_WAIT_MS = 3_600_000;

type Name = keyof Activities;
type Caller = <N extends Name>(name: N, ...args: Parameters<Activities[N]>) => ReturnType<Activities[N]>;

/**
 * Bookkeeping is tried for as long as it takes, even if an interceptor or an operator fails it for good. A failure that
 * reached the top would close the workflow with nothing undone.
 */
function insisting(schedule: (name: Name, args: unknown[]) => Promise<unknown>): Caller {
  return (async (name: Name, ...args: unknown[]) => {
    for (let wait = 1000; ; wait = Math.min(2 * wait, MAX_WAIT_MS)) {
      try {
        return await schedule(name, args);
      } catch (thrown) {
        if (!(thrown instanceof TemporalFailure)) throw thrown;
        await sleep(wait);
      }
    }
  }) as Caller;
}

export const recorded = insisting((name, args) => scheduleActivity(name, args, PERSISTENT));

/** Offered to every worker, not first to this one. */
export const anywhere = insisting((name, args) =>
  scheduleActivity(name, args, { ...PERSISTENT, allowEagerDispatch: false }),
);

export const local = insisting((name, args) =>
  scheduleLocalActivity(name, args, { startToCloseTimeout: '1m', retry: PERSISTENT.retry }),
);
