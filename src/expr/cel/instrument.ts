import type { Meter } from '../meter';
import { testRegex } from '../regex';
import { recogniseDates, wrapEvaluate, type Evaluate } from './hooks';
import { checkTimeText } from './time';
import { calleeOf, childrenOf, COMPREHENSIONS, type Node } from './tree';
import { breadthOf, equal, isList, isMap, unwrap, weightOf } from './values';

/** Building an error takes as long as a hundred nodes do, and `exists` may swallow one for each element. */
const ERROR_COST = 100;

/** Holds the meter of the evaluation now running. */
export interface Running {
  meter: Meter;
}

type Cost = (value: unknown) => number;

const free: Cost = () => 0;
const textOnly: Cost = (value) => (typeof value === 'string' ? breadthOf(value) : 0);

/** Puts our own answers in place of the library's wrong or unbounded ones, and meters every node. */
export function instrument(node: Node, running: Running, costOfUse = free): void {
  childrenOf(node).forEach((child, position) => instrument(child, running, operandCost(node, position)));
  const own = ownEvaluator(node, running);
  const costOfResult = calleeOf(node) === 'split' ? breadthOf : free;
  wrapEvaluate(node, (theirs) => {
    const evaluate = own ?? theirs;
    return (evaluator, self, context) => {
      const { meter } = running;
      meter.spend(1);
      try {
        const value = evaluate(evaluator, self, context);
        if (typeof value === 'string') meter.allowText(value.length);
        meter.spend(costOfUse(value) + costOfResult(value));
        return value;
      } catch (error) {
        meter.spend(ERROR_COST);
        throw error;
      }
    };
  });
  checkTimeArgument(node);
}

/** What a node will spend on the value of its child at `position`. */
function operandCost(node: Node, position: number): Cost {
  const callee = calleeOf(node);
  if (node.op === '==' || node.op === '!=') return weightOf;
  if (node.op === 'in') return position === 0 ? textOnly : (value) => (isList(value) ? weightOf(value) : 0);
  if (node.op === '+' || callee === 'join') return breadthOf;
  if (COMPREHENSIONS.has(callee)) return position === 0 ? breadthOf : free;
  return textOnly;
}

function ownEvaluator(node: Node, running: Running): Evaluate | undefined {
  const children = childrenOf(node);
  const over =
    (operands: Node[], apply: (values: unknown[]) => unknown): Evaluate =>
    (evaluator, _, context) =>
      apply(operands.map((operand) => evaluator.run(operand, context)));

  if (node.op === '==') return over(children, ([a, b]) => equal(a, b));
  if (node.op === '!=') return over(children, ([a, b]) => !equal(a, b));
  if (node.op === 'in') return over(children, ([element, collection]) => contains(collection, element));
  // The library's map is a plain object, which drops `constructor` and `__proto__`.
  if (node.op === 'map') return over(children, mapOf);
  switch (calleeOf(node)) {
    case 'has': {
      const path = children[0] as Node;
      return over(childrenOf(path), ([parent, index]) => {
        const map = unwrap(parent);
        if (isList(map)) return typeof index === 'bigint' && index >= 0 && index < map.length;
        return isMap(map) && map.has(path.op === '.' ? path.args[1] : index);
      });
    }
    case 'matches':
      return over(children, ([text, pattern]) => {
        if (typeof text !== 'string' || typeof pattern !== 'string') throw new Error('matches() takes strings');
        return testRegex(pattern, text, 'part', running.meter);
      });
    case 'join':
      return over(children, ([list, separator = '']) => join(list, separator, running.meter));
    default:
      return undefined;
  }
}

function contains(collection: unknown, element: unknown): boolean {
  if (isList(collection)) return collection.some((other) => equal(other, element));
  if (isMap(collection)) return collection.has(element);
  throw new Error('"in" takes a list or a map on its right');
}

function mapOf(keysAndValues: unknown[]): Map<unknown, unknown> {
  const map = new Map<unknown, unknown>();
  for (let i = 0; i < keysAndValues.length; i += 2) {
    const key = keysAndValues[i];
    if (typeof key === 'object' || typeof key === 'number')
      throw new Error("a map's key must be a string, int or bool");
    map.set(key, keysAndValues[i + 1]);
  }
  return map;
}

function join(list: unknown, separator: unknown, meter: Meter): string {
  if (!isList(list) || typeof separator !== 'string' || !list.every((part) => typeof part === 'string'))
    throw new Error('join() takes a list of strings');
  meter.allowText(list.reduce((length, part) => length + part.length + separator.length, 0));
  const text = list.join(separator);
  meter.spend(breadthOf(text));
  return text;
}

function checkTimeArgument(node: Node): void {
  const callee = calleeOf(node);
  if (callee !== 'timestamp' && callee !== 'duration') return;
  wrapEvaluate(childrenOf(node)[0] as Node, (evaluate) => (evaluator, self, context) => {
    recogniseDates(evaluator);
    const argument = evaluate(evaluator, self, context);
    if (typeof argument === 'string') checkTimeText(callee, argument);
    return argument;
  });
}
