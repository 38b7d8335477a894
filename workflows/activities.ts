import { proxyActivities, proxyLocalActivities, type ActivityOptions } from '@temporalio/workflow';
import type { Activities } from '../src/plan';

/** With the sticky queue's time-out, this is how long a saga waits for a dead worker. */
export const HEARTBEAT_TIMEOUT = '8s';

/** Bookkeeping is tried for as long as it takes, since a saga cannot go on, or be undone, without it. */
export const PERSISTENT = {
  startToCloseTimeout: '10m',
  heartbeatTimeout: HEARTBEAT_TIMEOUT,
  retry: { initialInterval: '200ms', maximumInterval: '10s' },
} satisfies ActivityOptions;

export const recorded = proxyActivities<Activities>(PERSISTENT);

export const local = proxyLocalActivities<Activities>({ startToCloseTimeout: '1m', retry: PERSISTENT.retry });
