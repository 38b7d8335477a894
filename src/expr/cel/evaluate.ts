import type { EvaluationError } from '@marcbachmann/cel-js';
import { clip, messageOf, type Json } from '../../plan';
import { memoBySource } from '../memo';
import { Meter } from '../meter';
import type { Scope } from '../scope';
import { resultOf, VARIABLES } from '../view';
import { checkCel } from './analyse';
import { instrument, type Running } from './instrument';
import { identifierOf } from './tree';
import { toCel, toJson, weightOf } from './values';

/** A result is copied and then stored, which costs more than looking at it. */
const RESULT_COST = 4;

const compile = memoBySource((source) => {
  const { program, reads } = checkCel(source);
  const running: Running = { meter: new Meter() };
  instrument(program.ast, running);
  const names = [...new Set(reads.map(({ name }) => String(name.key)))];
  const ids = reads.filter(({ name }) => name.key === 'steps').map(({ path }) => path[0]?.key.toString());
  const stepIds = ids.every((id) => id !== undefined) ? ids : undefined;

  return (scope: Scope): Json => {
    const variables = new Map<string, unknown>();
    for (const name of names) {
      const value = name === 'steps' ? stepsOf(scope, stepIds) : toCel(VARIABLES.get(name)?.read(scope) ?? null);
      variables.set(identifierOf(name), value);
    }
    running.meter = new Meter();
    const result: unknown = program(variables);
    running.meter.spend(RESULT_COST * weightOf(result));
    return toJson(result);
  };
});

const NOTHING: Json = {};

/** Built directly, for only the steps that are named: this runs for nearly every row. */
function stepsOf(scope: Scope, ids = Object.keys(scope.steps)): Map<string, unknown> {
  const steps = new Map<string, unknown>();
  for (const id of ids) {
    const { output, facts } = resultOf(scope, id) ?? { output: NOTHING, facts: NOTHING };
    steps.set(id, new Map().set('output', new Map().set('data', toCel(output))).set('facts', toCel(facts)));
  }
  return steps;
}

export function evaluateCel(source: string, scope: Scope): Json {
  try {
    return compile(source)(scope);
  } catch (error) {
    const { node, summary = messageOf(error) } = error as Partial<EvaluationError>;
    throw failure(node ? source.slice(node.start, node.end) : source, summary);
  }
}

export function testCel(source: string, scope: Scope): boolean {
  const result = evaluateCel(source, scope);
  if (typeof result === 'boolean') return result;
  const kind = Array.isArray(result) ? 'a list' : typeof result === 'object' ? 'a map' : `a ${typeof result}`;
  throw failure(source, `it gave ${result === null ? 'null' : kind}, not true or false`);
}

function failure(expression: string, cause: string): Error {
  return new Error(`${clip(expression.trim(), 200)}: ${clip(cause, 200)}`);
}
