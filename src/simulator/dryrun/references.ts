import {
  analyseCel,
  analyseGuardPath,
  analyseJsonPath,
  analyseTemplate,
  type Analysis,
  type Reference,
} from '../../expr';
import { memoBySource } from '../../expr/memo';
import type { Condition, Value, Work } from '../../plan';

function readsBy(analyse: (source: string) => Analysis): (source: string) => Reference[] {
  return memoBySource((source) => analyse(source).references);
}

export const celReads = readsBy((source) => analyseCel(source, 'any'));
export const guardReads = readsBy(analyseGuardPath);
export const pathReads = readsBy(analyseJsonPath);
export const templateReads = readsBy(analyseTemplate);

export function conditionReads(condition: Condition | undefined): Reference[] {
  if (!condition) return [];
  return 'cel' in condition ? celReads(condition.cel) : condition.guards.flatMap(({ path }) => guardReads(path));
}

function valueReads(value: Value): Reference[] {
  if ('value' in value) return [];
  return 'from' in value ? pathReads(value.from) : 'cel' in value ? celReads(value.cel) : templateReads(value.template);
}

/** Each Go template of a step or an undo, with the key that it is written under. */
export function templatesOf({ action, env = {}, workdir, with: values = {} }: Work): [key: string, source: string][] {
  const found: [string, string][] = [];
  for (const [name, value] of Object.entries(values))
    if ('template' in value) found.push([`with.${name}`, value.template]);
  for (const [name, parts] of Object.entries(env)) {
    for (const part of parts) if (typeof part === 'string') found.push([`env.${name}`, part]);
  }
  if (workdir !== undefined) found.push(['workdir', workdir]);
  if (action.kind === 'shell') found.push(['run', action.script.template]);
  if (action.kind === 'reason' && action.prompt.syntax === 'go') found.push(['prompt', action.prompt.source]);
  return found;
}

export function workReads(work: Work | undefined): Reference[] {
  if (!work) return [];
  return [
    ...Object.values(work.with ?? {}).flatMap(valueReads),
    ...templatesOf(work).flatMap(([, source]) => templateReads(source)),
  ];
}
