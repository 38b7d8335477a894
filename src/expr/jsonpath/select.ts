import { clip, messageOf, type Json } from '../../plan';
import { childOf, type Key } from '../json';
import { memoBySource } from '../memo';
import type { Scope } from '../scope';
import { stepView, VARIABLES } from '../view';
import { leadingSegments, parsePlain } from './parse';
import { compileQuery, runQuery } from './query';

/** A path that names one value is its keys. Any other gathers its matches. */
type Selection = Key[] | ((root: Json) => Json);

const compile = memoBySource((source): Selection => {
  const plain = parsePlain(source);
  if (plain) return plain.map(({ key }) => key);
  const query = compileQuery(source);
  if (query.singularQuery()) return leadingSegments(query).map(({ key }) => key);
  return (root) => {
    try {
      const matches = runQuery(query, source.length, root);
      return matches.length > 0 ? matches : null;
    } catch (error) {
      throw new Error(`${clip(source, 100)}: ${clip(messageOf(error), 200)}`, { cause: error });
    }
  };
});

function walk(root: Json | undefined, keys: Key[]): Json {
  return keys.reduce(childOf, root) ?? null;
}

/** The value that a path names, or the list of its matches if it could have several. Null when nothing is there. */
export function selectPath(jsonPath: string, root: Json): Json {
  const selection = compile(jsonPath);
  return Array.isArray(selection) ? walk(root, selection) : selection(root);
}

export function selectFromScope(jsonPath: string, scope: Scope): Json {
  const selection = compile(jsonPath);
  if (!Array.isArray(selection) || selection.length === 0) return selectPath(jsonPath, wholeView(scope));
  const [name, id] = selection;
  if (name === 'steps' && typeof id === 'string') return walk(stepView(scope, id), selection.slice(2));
  return walk(VARIABLES.get(String(name))?.read(scope), selection.slice(1));
}

function wholeView(scope: Scope): Json {
  const view: Record<string, Json> = {};
  for (const [name, variable] of VARIABLES) {
    const value = variable.read(scope);
    if (value !== undefined) view[name] = value;
  }
  return view;
}
