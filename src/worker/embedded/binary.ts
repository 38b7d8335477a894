import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { delimiter, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../plan';
import { cacheFolder } from './cache';

/** Without this setting the server reports to temporal.io when it starts. */
export const NO_VERSION_CHECK = 'frontend.enableServerVersionCheck=false';

/** Puts Temporal's CLI somewhere in an empty folder, and says where. */
type Installer = (folder: string) => Promise<string>;

/**
 * The path of Temporal's CLI: `SAGALOOP_TEMPORAL_BIN`, else the one on PATH, else a cached copy, which is
 * installed if need be. `onInstall` is called before an installation, which may take a minute.
 */
export async function findTemporal(onInstall?: () => void): Promise<string> {
  const named = process.env.SAGALOOP_TEMPORAL_BIN;
  if (named) {
    if (!isProgram(named)) throw new Error(`SAGALOOP_TEMPORAL_BIN is "${named}", which is not a program.`);
    return resolve(named);
  }
  const cached = join(cacheFolder(), 'temporal');
  const found = onPath('temporal') ?? [cached].find(isProgram);
  if (found) return found;
  onInstall?.();
  await install(cached);
  return cached;
}

async function install(target: string): Promise<void> {
  const conda = ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);
  const installers: [string, Installer][] = [["Temporal's download", download]];
  if (conda) installers.unshift(['conda-forge', (folder) => fromConda(conda, folder)]);

  await mkdir(dirname(target), { recursive: true });
  const failures: string[] = [];
  for (const [source, installer] of installers) {
    // Each process installs into its own folder, and a rename is atomic, so none ever sees half a program.
    const folder = await mkdtemp(`${target}-`);
    try {
      await rename(await installer(folder), target);
      return;
    } catch (thrown) {
      failures.push(`  ${source}: ${messageOf(thrown).trim().split('\n').at(-1) ?? ''}`);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  throw new Error(
    [
      "Temporal's CLI is not on PATH, and could not be installed.",
      ...failures,
      'Install it (https://docs.temporal.io/cli), or set SAGALOOP_TEMPORAL_BIN to its path.',
    ].join('\n'),
  );
}

async function fromConda(conda: string, folder: string): Promise<string> {
  const prefix = join(folder, 'env');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await promisify(execFile)(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, 'temporalio-cli']);
  return join(prefix, 'bin', 'temporal');
}

/** The SDK downloads the program only as part of starting a test server. */
async function download(folder: string): Promise<string> {
  const { TestWorkflowEnvironment } = await import('@temporalio/testing');
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'cached-download', downloadDir: folder },
      extraArgs: ['--dynamic-config-value', NO_VERSION_CHECK],
    },
  });
  await environment.teardown();
  const program = (await readdir(folder)).map((name) => join(folder, name)).find(isProgram);
  if (!program) throw new Error('it left no program behind');
  return program;
}

function onPath(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
