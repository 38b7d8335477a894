import { DEFAULTS, type Action, type Work } from '../../plan';
import type { Site } from '../check/site';
import { read } from '../syntax/read';
import { UNDO } from '../syntax/work';
import { compileAction, type Doer } from './action';
import type { Context } from './context';
import { NO_SETTINGS, settingsOf, type Settings } from './settings';
import { compileEnv, compileTemplate, compileWith } from './values';

/** Stands in for an action that was refused, so that the rest of the step is checked. No Plan is then given out. */
const REFUSED: Action = { kind: 'handler', name: '' };

export async function compileWork(doer: Doer, inherited: Settings, site: Site, context: Context): Promise<Work> {
  const { field, keys, undoes } = doer;
  const action = (await compileAction(doer, inherited, site, context)) ?? REFUSED;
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
