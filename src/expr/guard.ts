import { clip, type Guard, type Json } from '../plan';
import type { Analysis, Segment, Span } from './analysis';
import { followNames, jsonEquals, keyOf } from './json';
import type { Scope } from './scope';
import { resultOf } from './view';

function isVariable(name: string): name is 'input' | 'item' | 'index' {
  return name === 'input' || name === 'item' || name === 'index';
}

/** Reads `input.x`, `item.x`, `index` or `STEP.field`. Undefined when nothing is there. */
export function lookupPath(guardPath: string, scope: Scope): Json | undefined {
  const [head = '', ...names] = guardPath.split('.');
  return followNames(isVariable(head) ? scope[head] : resultOf(scope, head)?.output, names);
}

export function testGuard(guard: Guard, scope: Scope): boolean {
  const value = lookupPath(guard.path, scope);
  return 'exists' in guard ? (value !== undefined) === guard.exists : jsonEquals(value, guard.equals);
}

export function describeGuard(guard: Guard, scope: Scope): string {
  const wanted = 'equals' in guard ? `= ${show(guard.equals)}` : guard.exists ? 'exists' : 'does not exist';
  return `${guard.path} ${wanted} (was ${show(lookupPath(guard.path, scope))})`;
}

function show(value: Json | undefined): string {
  return value === undefined ? 'missing' : clip(JSON.stringify(value), 80);
}

export function analyseGuardPath(source: string): Analysis {
  const span: Span = [0, source.length];
  const mend = howToMend(source);
  if (mend) return { references: [], problems: [{ code: 'BAD_PATH', message: mend, span }] };

  const [head, ...path] = [...source.matchAll(/[^.]+/g)].map(({ 0: name, index }): Segment => ({
    key: index === 0 ? name : keyOf(name),
    span: [index, index + name.length],
  })) as [Segment & { key: string }, ...Segment[]];
  const reference = isVariable(head.key)
    ? { root: head.key, span, path }
    : { root: 'steps' as const, span, path: [head, { key: 'output', span: head.span }, ...path] };
  return { references: [reference], problems: [] };
}

function howToMend(source: string): string | undefined {
  const example = 'such as "input.files" or "check.ok"';
  if (source.includes('{{')) return `This takes a plain path, ${example}, not a template.`;
  if (source.startsWith('$')) return `This takes a plain path, ${example}, not a JSONPath.`;
  if (/[[\]]/.test(source)) return 'A plain path has no brackets. Index a list with a dot, as in "list.items.0".';
  if (source.split('.').some((name) => name === '' || name !== name.trim()))
    return `A path is names joined by dots, ${example}.`;
  return undefined;
}
