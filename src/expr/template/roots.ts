import type { JsonObject } from '../../plan';
import type { Root } from '../analysis';
import type { Scope } from '../scope';
import type { Datum } from './value';

/** What a template calls each part of the scope. */
export const ROOTS = new Map<string, { root: Root; field?: string; read(scope: Scope): Datum }>([
  ['Input', { root: 'input', read: (scope) => scope.input }],
  ['Steps', { root: 'steps', read: outputs }],
  ['Item', { root: 'item', read: (scope) => scope.item }],
  ['Index', { root: 'index', read: (scope) => scope.index }],
  ['RunID', { root: 'saga', field: 'id', read: (scope) => scope.saga.id }],
  ['WorkDir', { root: 'workdir', read: (scope) => scope.workdir }],
  ['Answer', { root: 'answer', read: (scope) => scope.answer }],
  ['Output', { root: 'output', read: (scope) => scope.output }],
]);

function outputs({ steps }: Scope): JsonObject {
  return Object.fromEntries(Object.entries(steps).flatMap(([id, result]) => (result ? [[id, result.output]] : [])));
}

/** The value of `$`. Each root is read when it is first used. */
export function rootOf(scope: Scope): JsonObject {
  const root: JsonObject = {};
  let steps: JsonObject | undefined;
  for (const [name, entry] of ROOTS) {
    if (name === 'Steps')
      Object.defineProperty(root, name, { enumerable: true, get: () => (steps ??= outputs(scope)) });
    else {
      const value = entry.read(scope);
      if (value !== undefined) root[name] = value;
    }
  }
  return root;
}
