import type { Logger, LogLevel } from '@temporalio/worker';
import { isIPv6 } from 'node:net';
import { messageOf, worksOf, type Plan } from '../../plan';
import { loadPlans } from '../blueprints';
import type { WorkerOptions } from '../commands/worker';
import { badUsage } from '../errors';
import { interruption } from '../interrupt';
import { findServer } from '../temporal/server';
import { serveHealth } from './health';
import { logJson, logText } from './log';
import { createWorker, installRuntime, type Serving } from './serve';
import { setUp } from './setup';

const PROBE_MS = 2000;
const SHELL_TOOLS = ['bash', 'read', 'write', 'edit', 'grep', 'glob'];

export async function runWorker(options: WorkerOptions): Promise<void> {
  // Under `dev`, the worker says when it is ready, is told when to drain, and never outlives its parent.
  process.on('disconnect', () => process.exit(1));
  const log = observe(options);
  const plans = await loadPlans(options.blueprints, ({ file, line, code, message }) => {
    log.warn(`${file}:${line}: ${message}`, { code });
  });
  const shell = options.shell ?? plans.some(needsShell);
  const setup = await setUp(plans, shell, options);
  let serving: Serving | undefined;
  if (options.health) await serveHealth(options.health, () => isReady(serving));

  const server = await findServer(options, { create: true });
  try {
    serving = await createWorker(server, setup, options, { shutdownGraceTime: options.grace * 1000 });
    const { exitCode: stopRequested } = interruption();
    const { address } = server.connection;
    const blueprints = plans.map(({ name, version }) => (version === null ? name : `${name} ${version}`));
    await serving.worker.runUntil(async () => {
      log.info(`Serving ${blueprints.join(', ')}`, {
        address,
        namespace: server.namespace,
        taskQueue: options.taskQueue,
        shell,
      });
      process.send?.('ready');
      const signalled = stopRequested.then(
        () => log.info(`Stopping. Running steps have ${options.grace} s to finish`) as unknown,
      );
      await Promise.race([signalled, new Promise((told) => process.once('message', told))]);
    });
  } finally {
    await server.release();
  }
}

/** Sets up the log and the metrics. */
function observe({ logLevel, logFormat, metrics }: WorkerOptions): Logger {
  const level = logLevel.toUpperCase() as LogLevel;
  const write = (logFormat ?? (process.stderr.isTTY ? 'text' : 'json')) === 'json' ? logJson : logText;
  if (!metrics) return installRuntime(level, write);
  const bindAddress = `${isIPv6(metrics.host) ? `[${metrics.host}]` : metrics.host}:${metrics.port}`;
  try {
    return installRuntime(level, write, { prometheus: { bindAddress } });
  } catch (thrown) {
    throw badUsage(`--metrics cannot listen on ${bindAddress}: ${messageOf(thrown)}`);
  }
}

function needsShell(plan: Plan): boolean {
  return worksOf(plan).some(({ work: { action } }) =>
    action.kind === 'reason' ? action.agent.tools.some((tool) => SHELL_TOOLS.includes(tool)) : action.kind === 'shell',
  );
}

async function isReady(serving: Serving | undefined): Promise<boolean> {
  if (serving?.worker.getState() !== 'RUNNING') return false;
  const { connection } = serving;
  await connection.withDeadline(Date.now() + PROBE_MS, () => connection.workflowService.getSystemInfo({}));
  return true;
}
