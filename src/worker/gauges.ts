import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Logger, MetricMeter } from '@temporalio/common';
import { narrowed, OPEN_SAGAS, summaryOf } from '../archive';
import { messageOf, OPEN_STATUSES } from '../plan';

const INTERVAL_MS = 30_000;

/** No worker knows of all the sagas that wait, so these are counted from Temporal's list, until `signal` aborts. */
export async function keepGauges(
  client: Client,
  taskQueue: string,
  { meter, logger, signal }: { meter: MetricMeter; logger: Logger; signal: AbortSignal },
): Promise<void> {
  const gates = meter.createGauge('sagaloop_open_gates', 'int', undefined, 'Gates that wait for a person');
  const sagas = meter.createGauge('sagaloop_open_sagas', 'int', undefined, 'Sagas that have not ended');
  const query = narrowed(OPEN_SAGAS, 'TaskQueue', taskQueue);
  const count = async (): Promise<void> => {
    const statuses = new Map<string, number>();
    let waiting = 0;
    for await (const run of client.workflow.list({ query })) {
      if (signal.aborted) return;
      if (run.taskQueue !== taskQueue) continue;
      const { status, gate_count } = summaryOf(run);
      statuses.set(status, (statuses.get(status) ?? 0) + 1);
      waiting += gate_count;
    }
    gates.set(waiting);
    for (const status of OPEN_STATUSES) sagas.set(statuses.get(status) ?? 0, { status });
  };
  while (!signal.aborted) {
    await count().catch((thrown: unknown) => {
      if (!signal.aborted) logger.warn('Open sagas could not be counted', { cause: messageOf(thrown) });
    });
    await sleep(INTERVAL_MS, undefined, { signal }).catch(() => undefined);
  }
}
