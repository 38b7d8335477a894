import { DEFAULTS, type Action, type Work } from '../../plan';
import type { Site } from '../check/site';
import type { Field } from '../source/field';
import { read } from '../syntax/read';
import type { StepKeys } from '../syntax/step';
import { UNDO } from '../syntax/work';
import { compileAction, type Doer } from './action';
import type { Context } from './context';
import { compileEnv, compileTemplate, compileWith } from './values';

/** Text that is checked anew for each step that inherits it, since each sees something else. */
interface Inherited {
  field: Field;
  source: string;
}

/** What a blueprint hands down to its steps, a loop to its body, and a step to its undo. */
export interface Settings {
  env: ReadonlyMap<string, Inherited>;
  workdir?: Inherited;
  taskQueue?: string;
  timeoutSeconds?: number;
}

export const NO_SETTINGS: Settings = { env: new Map() };

type SettingKeys = Pick<StepKeys, 'env' | 'workdir' | 'task_queue' | 'timeout_seconds' | 'timeout_sec'>;

export function settingsOf(field: Field, keys: SettingKeys, outer: Settings): Settings {
  field.oneOf(['timeout_seconds', 'timeout_sec']);
  const env = Object.entries(keys.env ?? {}).map(
    ([name, source]) => [name, { field: field.at('env').at(name), source }] as const,
  );
  return {
    env: env.length > 0 ? new Map([...outer.env, ...env]) : outer.env,
    workdir: keys.workdir === undefined ? outer.workdir : { field: field.at('workdir'), source: keys.workdir },
    taskQueue: keys.task_queue ?? outer.taskQueue,
    timeoutSeconds: keys.timeout_seconds ?? keys.timeout_sec ?? outer.timeoutSeconds,
  };
}

/** Stands in for an action that was refused, so that the rest of the step is checked. No Plan is then given out. */
const REFUSED: Action = { kind: 'handler', name: '' };

export async function compileWork(doer: Doer, inherited: Settings, site: Site, context: Context): Promise<Work> {
  const { field, keys, undoes } = doer;
  const action = (await compileAction(doer, site, context)) ?? REFUSED;
  const settings = action.kind === 'sleep' ? NO_SETTINGS : inherited;
  const env = [...settings.env].map(([name, each]) => [name, compileEnv(name, each.field, each.source, site)] as const);
  return {
    action,
    with: compileWith(field.at('with'), keys.with, site),
    attempts: keys.retry?.max_attempts ?? (undoes ? DEFAULTS.undoAttempts : 1),
    backoffSeconds: keys.retry?.backoff_sec ?? DEFAULTS.backoffSeconds,
    timeoutSeconds: settings.timeoutSeconds ?? DEFAULTS.timeoutSeconds,
    taskQueue: settings.taskQueue,
    env: env.length > 0 ? Object.fromEntries(env) : undefined,
    workdir: settings.workdir && compileTemplate(settings.workdir.field, settings.workdir.source, site),
  };
}

export async function compileUndo(
  step: Doer & { work: Work; settings: Settings },
  site: Site,
  context: Context,
): Promise<Work | undefined> {
  const given = step.keys.compensation;
  const at = step.field.at('compensation');
  const field = typeof given === 'string' ? context.files.open(given, 'compensations', at) : at;
  const keys = typeof given === 'string' ? field && read(field, UNDO) : given;
  if (!field || !keys) return undefined;

  const settings = settingsOf(field, keys, { env: step.settings.env, workdir: step.settings.workdir });
  const undo = await compileWork({ field, keys, undoes: step }, settings, site, context);
  // The queue of an activity in another language has no worker for our handlers and scripts, nor the reverse.
  if (undo.action.kind === step.work.action.kind) undo.taskQueue ??= step.work.taskQueue;
  return undo;
}
