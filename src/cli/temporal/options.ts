import type { Option } from 'commander';
import { userInfo } from 'node:os';
import { DEFAULTS } from '../../plan';
import { option, textOption } from '../command';
import { badUsage } from '../errors';

export const DEFAULT_DATA_DIR = '.sagaloop';
/** How the task queues of `run` begin. */
export const RUN_QUEUE = 'sagaloop-run-';

export interface ServerOptions {
  address?: string;
  namespace?: string;
  profile?: string;
  dataDir?: string;
  dataConverter?: string;
  taskQueue?: string;
}

export const dataConverterOption = textOption(
  '--data-converter <file>',
  'a module that exports a Temporal data converter',
)
  .env('SAGALOOP_DATA_CONVERTER')
  .helpGroup('Server:');

export const serverOptions: Option[] = [
  textOption('--address <host:port>', 'a Temporal server (default: TEMPORAL_ADDRESS, the profile, or else embedded)'),
  textOption('--namespace <name>', 'its namespace (default: TEMPORAL_NAMESPACE, the profile, or else "default")'),
  textOption('--profile <name>', "a profile of Temporal's configuration file"),
  textOption('--data-dir <dir>', `use the embedded server of this folder (default: "${DEFAULT_DATA_DIR}")`).conflicts([
    'address',
    'namespace',
    'profile',
  ]),
  dataConverterOption,
].map((each) => each.helpGroup('Server:'));

export const taskQueueOption = textOption('--task-queue <name>', "the workers' task queue")
  .env('SAGALOOP_TASK_QUEUE')
  .default(DEFAULTS.taskQueue)
  .helpGroup('Server:');

export const idOption = textOption('--id <id>', "the saga's id (default: the blueprint's name and a random suffix)");

export const actorOption = textOption('--actor <name>', 'who you are (default: your login name)').env('SAGALOOP_ACTOR');

export const roleOption = option('--role <role>', 'a role that you hold; may be repeated').argParser(
  (role, held?: string[]) => [...(held ?? []), role],
);

export const requestIdOption = textOption('--request-id <id>', 'requests with the same id count once');

export const yesOption = option('-y, --yes', 'do not ask for confirmation on a terminal');

export function reasonOption(): Option {
  return textOption('--reason <text>', "why, for the saga's record");
}

export function actorOf({ actor }: { actor?: string }): string {
  try {
    return actor ?? userInfo().username;
  } catch {
    throw badUsage('This user has no login name. Say who you are with --actor.');
  }
}

/** The arguments that make another command reach the same server. */
export function serverArguments({ address, namespace, profile, dataDir, dataConverter }: ServerOptions): string[] {
  return toArguments({ address, namespace, profile, 'data-dir': dataDir, 'data-converter': dataConverter });
}

export function toArguments(values: Record<string, string | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value]));
}
