import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../plan';
import { findTemporal, NO_VERSION_CHECK } from './binary';
import { Lease, type Launch } from './lease';

/** Dynamic configuration that takes a step from about 100 ms to about 10 ms. */
export const SERVER_TUNING: readonly string[] = [
  'system.enableActivityEagerExecution=true',
  'history.transferProcessorMaxPollRPS=2000',
];

const FOLDER = 'temporal';
const HOST = '127.0.0.1';
const RETENTION_SECONDS = 30 * 24 * 60 * 60;
const START_TIMEOUT_MS = 60_000;

/** All but `dataDir` and `onLaunch` apply only if this call is the one that starts the server. */
export interface EmbeddedServerOptions {
  dataDir: string;
  /** Also serves Temporal's own web UI. */
  ui?: boolean;
  /** By default, any free port. */
  port?: number;
  /** `KEY=VALUE` dynamic configuration, in place of `SERVER_TUNING`. */
  settings?: readonly string[];
  /** Called if Temporal's CLI must be installed first. */
  onInstall?: () => void;
  /** Called once the server's process is there, for work that need not wait until it answers. */
  onLaunch?: () => unknown;
}

export interface EmbeddedServer {
  address: string;
  uiUrl?: string;
  /** The server itself stops when its last user has stopped or died. */
  stop(): Promise<void>;
}

/** Starts a Temporal server on loopback that keeps its state in `dataDir`, or joins the one that already does. */
export async function startEmbeddedServer(options: EmbeddedServerOptions): Promise<EmbeddedServer> {
  const home = prepareFolder(resolve(options.dataDir));
  const lease = await Lease.take(home, () => describeLaunch(home, options));
  try {
    const endpoints = lease.endpoints();
    await options.onLaunch?.();
    await untilReady(lease, endpoints.address);
    return { ...endpoints, stop: () => lease.release() };
  } catch (thrown) {
    await lease.release();
    throw thrown;
  }
}

/** Whether a server has ever kept its state in `dataDir`. */
export function hasEmbeddedServer(dataDir: string): boolean {
  return existsSync(join(dataDir, FOLDER));
}

/** The server gets a folder of its own, since `dataDir` may be one that also holds the user's files. */
function prepareFolder(dataDir: string): string {
  const home = join(dataDir, FOLDER);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(join(home, '.gitignore'), '*\n');
  return home;
}

async function describeLaunch(home: string, options: EmbeddedServerOptions): Promise<Launch> {
  const program = await findTemporal(options.onInstall);
  const [port, uiPort] = await Promise.all([freePort(options.port), options.ui ? freePort() : undefined]);
  const settings = [NO_VERSION_CHECK, ...(options.settings ?? SERVER_TUNING)];
  return {
    command: [
      ...[program, 'server', 'start-dev', '--ip', HOST, '--port', `${port}`],
      ...(uiPort ? ['--ui-port', `${uiPort}`] : ['--headless']),
      ...['--db-filename', join(home, 'temporal.db'), '--sqlite-pragma', 'journal_mode=WAL'],
      ...settings.flatMap((setting) => ['--dynamic-config-value', setting]),
    ],
    endpoints: { address: `${HOST}:${port}`, uiUrl: uiPort ? `http://${HOST}:${uiPort}` : undefined },
  };
}

async function freePort(wanted = 0): Promise<number> {
  const listener = createServer().listen(wanted, HOST);
  await once(listener, 'listening').catch((thrown: unknown) => {
    throw new Error(`The embedded Temporal server cannot have port ${wanted}: ${messageOf(thrown)}`);
  });
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

async function untilReady(lease: Lease, address: string): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  for (; ; await sleep(10)) {
    try {
      // gRPC waits a second after a refused connection, so it is not tried until the port is open.
      await knock(address);
      return await prepareNamespace(address, deadline);
    } catch (thrown) {
      if (lease.serverLives() && Date.now() < deadline) continue;
      const cause = lease.serverLog().trim().split('\n').slice(-5).join('\n') || messageOf(thrown);
      throw new Error(`The embedded Temporal server did not start: ${cause}`, { cause: thrown });
    }
  }
}

async function knock(address: string): Promise<void> {
  const socket = connect(Number(address.split(':')[1]), HOST);
  await once(socket, 'connect');
  socket.destroy();
}

/** The server's own retention of one day would forget a saga that failed on a Friday. */
async function prepareNamespace(address: string, deadline: number): Promise<void> {
  const { Connection } = await import('@temporalio/client');
  const connection = Connection.lazy({ address, interceptors: [] });
  try {
    await connection.withDeadline(deadline, async () => {
      const namespace = 'default';
      const { config } = await connection.workflowService.describeNamespace({ namespace });
      if (Number(config?.workflowExecutionRetentionTtl?.seconds) >= RETENTION_SECONDS) return;
      // The encoder takes a number, though its type asks for a Long.
      const workflowExecutionRetentionTtl = { seconds: RETENTION_SECONDS as never };
      await connection.workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl } });
    });
  } finally {
    await connection.close();
  }
}
