import type { Json, JsonObject } from '../plan';
import type { Analysis, ExprProblem, Root, Segment, Span } from './analysis';
import type { Scope, StepResult } from './scope';

interface Variable {
  root: Root;
  read(scope: Scope): Json | undefined;
}

const EMPTY_SHELL: Json = { output: { data: {} }, facts: {} };

function shellOf(result: StepResult | undefined): Json {
  return result ? { output: { data: result.output }, facts: result.facts } : EMPTY_SHELL;
}

export function resultOf({ steps }: Scope, id: string): StepResult | undefined {
  return Object.hasOwn(steps, id) ? steps[id] : undefined;
}

export function stepView(scope: Scope, id: string): Json {
  return shellOf(resultOf(scope, id));
}

function stepsView({ steps }: Scope): Json {
  return Object.fromEntries(Object.entries(steps).map(([id, result]) => [id, shellOf(result)]));
}

/** The scope as CEL and JSONPath spell it. */
export const VARIABLES = new Map<string, Variable>([
  ['input', { root: 'input', read: (scope) => scope.input }],
  ['steps', { root: 'steps', read: stepsView }],
  ['loops', { root: 'loops', read: (scope) => scope.loops as unknown as JsonObject }],
  ['saga', { root: 'saga', read: (scope) => scope.saga }],
  ['step', { root: 'step', read: (scope) => scope.step }],
  ['loop', { root: 'loop', read: (scope) => scope.loop }],
  ['item', { root: 'item', read: (scope) => scope.item }],
  ['index', { root: 'index', read: (scope) => scope.index }],
  ['answer', { root: 'answer', read: (scope) => scope.answer }],
  ['output', { root: 'output', read: (scope) => scope.output }],
  ['arguments', { root: 'arguments', read: (scope) => scope.arguments }],
  ['_compensation', { root: 'compensation', read: (scope) => scope.compensation }],
  ['phase', { root: 'policy', read: ({ policy }) => policy?.phase }],
  ['worker', { root: 'policy', read: ({ policy }) => policy && { name: policy.worker } }],
  ['tool', { root: 'policy', read: ({ policy }) => policy && { name: policy.tool } }],
]);

/** Adds a read of `name`, and of `path` below it, to an analysis, in the spelling that all languages share. */
export function noteRead(into: Analysis, code: ExprProblem['code'], name: Segment, path: Segment[]): void {
  const refuse = (span: Span, message: string): void => void into.problems.push({ code, message, span });
  const variable = String(name.key);
  const root = VARIABLES.get(variable)?.root;
  const span: Span = [name.span[0], (path.at(-1) ?? name).span[1]];
  const [first, part, data, ...fields] = path;

  if (root === undefined) {
    refuse(name.span, `Nothing is named "${variable}". Start from one of: ${[...VARIABLES.keys()].join(', ')}.`);
  } else if (root === 'policy') {
    if (first && variable !== 'phase' && first.key !== 'name') refuse(first.span, `"${variable}" has only "name".`);
    else into.references.push({ root, span, path: [] });
  } else if (root !== 'steps' || !first || !part || part.key === 'facts' || (part.key === 'output' && !data)) {
    into.references.push({ root, span, path });
  } else if (part.key === 'output' && data?.key === 'data') {
    into.references.push({ root, span, path: [first, part, ...fields] });
  } else {
    const stray = part.key === 'output' && data ? data : part;
    const meant = `steps${accessor(first)}.output.data${stray.key === 'data' ? '' : accessor(stray)}`;
    refuse(stray.span, `A step's result is under "output.data" or "facts". Did you mean ${meant}?`);
  }
}

function accessor({ key }: Segment): string {
  if (typeof key === 'number') return `[${key}]`;
  return /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `['${key}']`;
}
