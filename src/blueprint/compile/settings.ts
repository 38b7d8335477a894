import type { Field } from '../source/field';
import type { StepKeys } from '../syntax/step';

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
