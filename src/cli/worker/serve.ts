import {
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type LogEntry,
  type Logger,
  type LogLevel,
  type TelemetryOptions,
  type WorkerOptions,
} from '@temporalio/worker';
import { DEFAULTS, messageOf } from '../../plan';
import { SagaPlugin, SetupError } from '../../worker';
import { badUsage } from '../errors';
import type { ServerOptions } from '../temporal/options';
import type { Server } from '../temporal/server';
import { reach, sessionOver, type Session } from '../temporal/session';

import type { Setup } from './setup';

export interface Serving {
  worker: Worker;
  connection: NativeConnection;
  /** Shares the worker's connection, which lets Temporal hand a new saga straight to this worker. */
  session: Session;
}

/** Signals are left to the command, which knows what a stop means. */
export function installRuntime(
  level: LogLevel,
  write: (entry: LogEntry) => void,
  metrics?: TelemetryOptions['metrics'],
): Logger {
  const logger = new DefaultLogger(level, write);
  const logging = { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } as const;
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging, metrics } });
  return logger;
}

/** A worker that is ready to run. */
export async function createWorker(
  server: Server,
  { plugin, dataConverter }: Setup,
  options: ServerOptions,
  tuning: Pick<WorkerOptions, 'shutdownGraceTime' | 'debugMode'>,
): Promise<Serving> {
  const connection = await reach(server, () => NativeConnection.connect(server.connection));
  try {
    const worker = await Worker.create({
      connection,
      namespace: server.namespace,
      taskQueue: options.taskQueue ?? DEFAULTS.taskQueue,
      dataConverter,
      ...tuning,
      plugins: [pluginOf(plugin)],
    });
    return { worker, connection, session: sessionOver(connection, server, dataConverter, options) };
  } catch (thrown) {
    if (!(thrown instanceof SetupError)) throw thrown;
    const unnamed = !plugin.handlers && thrown.message.includes('no such handler');
    throw badUsage(thrown.message + (unnamed ? '\nName the module of your handlers with --handlers.' : ''));
  }
}

/** It checks the handlers as it is made. */
function pluginOf(options: Setup['plugin']): SagaPlugin {
  try {
    return new SagaPlugin(options);
  } catch (thrown) {
    throw badUsage(messageOf(thrown));
  }
}
