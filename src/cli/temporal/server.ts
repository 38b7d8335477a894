import type { NativeConnectionOptions } from '@temporalio/worker';
import { statSync } from 'node:fs';
import { messageOf } from '../../plan';
import { hasEmbeddedServer, startEmbeddedServer, type EmbeddedServerOptions } from '../../worker/embedded';
import { badUsage, CliError } from '../errors';
import { note } from '../output';
import { DEFAULT_DATA_DIR, type ServerOptions } from './options';

export interface Server {
  connection: Pick<NativeConnectionOptions, 'apiKey' | 'tls' | 'metadata'> & { address: string };
  namespace: string;
  uiUrl?: string;
  /** Lets go of an embedded server. */
  release(): Promise<void>;
}

export interface Wishes extends Pick<EmbeddedServerOptions, 'ui' | 'onLaunch'> {
  /** May create the data folder. A command that only looks would find nothing in a new one. */
  create?: boolean;
}

/** `--data-dir`; else the server that the options, the environment or the profile name; else the default folder's. */
export async function findServer(options: ServerOptions, wishes: Wishes = {}): Promise<Server> {
  const named = options.dataDir === undefined ? await namedServer(options) : undefined;
  return named ?? embeddedServer(options.dataDir ?? DEFAULT_DATA_DIR, wishes);
}

async function namedServer(options: ServerOptions): Promise<Server | undefined> {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  let settings;
  try {
    settings = loadClientConnectConfig({ profile: options.profile });
  } catch (thrown) {
    // A parser goes on to quote the file, which may hold a key.
    throw badUsage(`Temporal's settings cannot be read: ${messageOf(thrown).split('\n')[0] ?? ''}`);
  }
  const { apiKey, tls, metadata } = settings.connectionOptions;
  const address = options.address ?? settings.connectionOptions.address;
  const namespace = options.namespace ?? (settings.namespace || 'default');
  if (address) return { connection: { address: checked(address), apiKey, tls, metadata }, namespace, release: noop };
  if (namespace === 'default' && !apiKey && !tls && options.profile === undefined) return undefined;
  throw badUsage(
    "Temporal's settings name a namespace, a profile or credentials, but no server. " +
      'Add --address or TEMPORAL_ADDRESS, or choose the embedded server with --data-dir.',
  );
}

function checked(address: string): string {
  const match = /^(?:[\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i.exec(address);
  if (match && Number(match[1] ?? 0) <= 65535) return address;
  throw badUsage(`"${address}" is not an address. Write HOST:PORT, as in localhost:7233.`);
}

async function embeddedServer(dataDir: string, { create, ...wishes }: Wishes): Promise<Server> {
  if (statSync(dataDir, { throwIfNoEntry: false })?.isFile()) throw badUsage(`--data-dir ${dataDir} is a file.`);
  if (!create && !hasEmbeddedServer(dataDir)) {
    const advice = 'Name a server with --address or a folder with --data-dir, or start one here with "sagaloop dev".';
    throw new CliError('NO_SERVER', `No saga has run in ${dataDir}. ${advice}`, 1);
  }
  const onInstall = (): void => note("Installing Temporal's CLI, once. This can take a minute.");
  const server = await startEmbeddedServer({ dataDir, onInstall, ...wishes });
  const { address, uiUrl } = server;
  return { connection: { address }, namespace: 'default', uiUrl, release: () => server.stop() };
}

function noop(): Promise<void> {
  return Promise.resolve();
}
