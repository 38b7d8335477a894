import { resolve } from 'node:path';
import { Context } from '@temporalio/activity';
import { Client } from '@temporalio/client';
import { noopMetricMeter } from '@temporalio/common';
import {
  Runtime,
  type BundleOptions,
  type BundlerPlugin,
  type ReplayWorkerOptions,
  type Worker,
  type WorkerOptions,
  type WorkerPlugin,
} from '@temporalio/worker';
import { createActivities, Executor, type ExecutorOptions, type Host, type Notify } from '../../activities';
import { hasSearchAttributes } from '../archive';
import { DEFAULTS, KiB, type Admission, type Settings, type StartRequest } from '../plan';
import { bundleOurs, serveOurs } from './bundle';
import { Catalog, type BlueprintSources } from './catalog';
import { SetupError } from './errors';
import { catalogsInUse, identityWith } from './fleet';
import { keepGauges } from './gauges';

export interface SagaPluginOptions extends Omit<ExecutorOptions, 'workdir'> {
  blueprints: BlueprintSources;
  /** Where scripts and tools work unless a step says otherwise. By default, the current directory. */
  workdir?: string;
  /** Hears that a gate opened, a saga paused or ended, or an undo failed. If it throws, it is called again. */
  notify?: Notify;
  /** How long work may ignore its stop signal before the saga asks for an operator. */
  graceSeconds?: number;
  /** About how many history events a run has before the saga continues as new. */
  continueAfterEvents?: number;
  /** About how many bytes of finished rows a saga keeps before it moves them to the archive. */
  pageBytes?: number;
}

/** Where the worker's own options are silent. docs/library.md gives the reasons. */
const TUNING = {
  shutdownGraceTime: '20s',
  stickyQueueScheduleToStartTimeout: '2s',
  maxHeartbeatThrottleInterval: '2s',
  maxEagerActivityReservationsPerWorkflowTask: 50,
  maxCachedWorkflows: 1000,
} satisfies Partial<WorkerOptions>;

const NUMBERS = {
  graceSeconds: { usual: DEFAULTS.graceSeconds, least: 0, most: 86_400 },
  continueAfterEvents: { usual: 2500, least: 20, most: 3000 },
  pageBytes: { usual: 384 * KiB, least: KiB, most: 1024 * KiB },
};

function numberOption(options: SagaPluginOptions, name: keyof typeof NUMBERS): number {
  const { usual, least, most } = NUMBERS[name];
  const value = options[name] ?? usual;
  if (value >= least && value <= most) return value;
  throw new SetupError(`${name} must be a number from ${least} to ${most}.`);
}

/** Lets a Temporal worker run sagas, beside any workflows and activities of its own. */
export class SagaPlugin implements WorkerPlugin, BundlerPlugin {
  readonly name = 'sagaloop';
  private readonly executor: Executor;
  private readonly settings: Omit<Settings, 'searchAttributes' | 'discreet'>;
  private catalog?: Catalog;
  private running = 0;

  constructor(private readonly options: SagaPluginOptions) {
    const workdir = resolve(options.workdir ?? '.');
    this.executor = new Executor({ ...options, workdir });
    this.settings = {
      workdir,
      readOnly: this.executor.readOnly(),
      graceMs: numberOption(options, 'graceSeconds') * 1000,
      continueAfterEvents: numberOption(options, 'continueAfterEvents'),
      pageBytes: numberOption(options, 'pageBytes'),
      notify: !!options.notify,
    };
  }

  /** Reads the blueprints again, for sagas that start from now on. If that fails, the old ones stay. */
  async reload(blueprints = this.options.blueprints): Promise<void> {
    this.catalog = await Catalog.load(blueprints, this.executor);
  }

  async configureWorker(options: WorkerOptions): Promise<WorkerOptions> {
    const catalog = (this.catalog ??= await Catalog.load(this.options.blueprints, this.executor));
    const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
    return serveOurs({
      ...TUNING,
      ...given,
      taskQueue: options.taskQueue,
      identity: identityWith(catalog.fingerprint, options.identity),
      activities: { ...options.activities, ...createActivities(this.host(options, catalog)) },
    });
  }

  configureReplayWorker(options: ReplayWorkerOptions): ReplayWorkerOptions {
    return serveOurs(options);
  }

  configureBundler(options: BundleOptions): BundleOptions {
    return bundleOurs(options);
  }

  async runWorker(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    const { connection, namespace, taskQueue, dataConverter } = worker.options;
    const { metricMeter, logger } = Runtime.instance();
    const stopped = new AbortController();
    const gauges =
      connection && metricMeter !== noopMetricMeter
        ? keepGauges(new Client({ connection, namespace, dataConverter }), taskQueue, {
            meter: metricMeter.withTags({ namespace, taskQueue }),
            logger,
            signal: stopped.signal,
          })
        : undefined;
    this.running += 1;
    try {
      await next(worker);
    } finally {
      stopped.abort();
      await gauges;
      if (--this.running === 0) await this.executor.close();
    }
  }

  private host({ dataConverter, namespace = 'default', taskQueue }: WorkerOptions, first: Catalog): Host {
    const discreet = !!dataConverter?.payloadCodecs?.length;
    const catalog = (): Catalog => this.catalog ?? first;
    let searchAttributes: Promise<boolean> | undefined;
    const settings = async (): Promise<Settings> => {
      searchAttributes ??= hasSearchAttributes(Context.current().client);
      return { ...this.settings, discreet, searchAttributes: await searchAttributes };
    };
    const admit = async (request: StartRequest): Promise<Admission> => {
      const admitted = catalog().admit(request);
      if ('error' in admitted)
        return { ...admitted, discreet, catalog: first.fingerprint, catalogs: await catalogsInUse() };
      const changed = JSON.stringify(admitted.input) !== JSON.stringify(request.input);
      return { plan: admitted.plan, settings: await settings(), ...(changed && { input: admitted.input }) };
    };
    return {
      executor: this.executor,
      graceMs: this.settings.graceMs,
      meter: Runtime.instance().metricMeter.withTags({ namespace, taskQueue }),
      notify: this.options.notify,
      settings,
      admit,
      blueprints: () => catalog().list(),
    };
  }
}
