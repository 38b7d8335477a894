import { Context } from '@temporalio/activity';
import type { MetricMeter } from '@temporalio/common';
import { checkOutput, Executor, type ExecutorOptions } from '../src/execute';
import {
  MiB,
  type Activities,
  type Admission,
  type BlueprintListing,
  type Notice,
  type Settings,
  type StartRequest,
} from '../src/plan';
import { isOpen, parcel, read, release, seal } from './archive';
import { heartbeating, ownSaga } from './context';
import { previous } from './previous';
import { Runner } from './run';

export type { Handler, HandlerContext, HandlerDefinition, Handlers, Model } from '../src/execute';
export { Executor, type ExecutorOptions };

export type Notify = (notice: Notice, context: { signal: AbortSignal }) => unknown;

/** What the activities need of the worker that they run on. */
export interface Host {
  executor: Executor;
  graceMs: number;
  meter: MetricMeter;
  notify?: Notify;
  settings(): Promise<Settings>;
  admit(request: StartRequest): Promise<Admission>;
  blueprints(): BlueprintListing[];
}

export function createActivities(host: Host): Activities {
  const runner = new Runner(host.executor, host.graceMs, host.meter);
  return {
    'sagaloop.admit': async (request) => parcel(await host.admit(request), MiB),
    'sagaloop.run': (request) => runner.run(request),
    'sagaloop.runLocal': (request) => runner.runLocal(request),
    'sagaloop.check': (output, schema) => {
      const job = { kind: 'activity', name: '', arguments: {} } as const;
      const outcome = checkOutput({ job, outputSchema: schema ?? undefined }, { kind: 'completed', output });
      return Promise.resolve(outcome.kind === 'failed' ? outcome.error : null);
    },
    'sagaloop.seal': seal,
    'sagaloop.read': read,
    'sagaloop.release': release,
    'sagaloop.previous': () => heartbeating(async () => previous(await host.settings())),
    'sagaloop.cancel': async () => {
      await ownSaga().cancel();
    },
    'sagaloop.isOpen': isOpen,
    'sagaloop.notify': (notice) =>
      heartbeating(async () => {
        await host.notify?.(notice, { signal: Context.current().cancellationSignal });
      }),
    'sagaloop.catalog': () => Promise.resolve(host.blueprints()),
  };
}
