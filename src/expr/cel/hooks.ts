/** All that relies on the insides of the CEL library, which is why package.json pins its exact version. */
import type { Node } from './tree';

export interface Evaluator {
  run(node: Node, context: unknown): unknown;
  objectTypesByConstructor: Map<unknown, unknown>;
}

interface Checker {
  check(node: Node, context: unknown): { name: string };
  getType(name: string): { name: string };
}

export type Evaluate = (evaluator: Evaluator, self: unknown, context: unknown) => unknown;
type Check = (checker: Checker, self: unknown, context: unknown) => { name: string };

interface Meta {
  check: Check;
  evaluate: Evaluate;
  /** What a comprehension or a constant was expanded to. */
  alternate?: Node;
  macro?: { typeCheck: Check; evaluate: Evaluate };
}

const metaOf = (node: Node): Meta => (node as unknown as { meta: Meta }).meta;

/** Call this before the type check. */
export function wrapCheck(node: Node, wrap: (check: Check) => Check): void {
  const meta = metaOf(node);
  if (meta.macro) meta.macro.typeCheck = wrap(meta.macro.typeCheck);
  else meta.check = wrap(meta.check);
}

/** Call this after the type check, which picks each node's evaluator. */
export function wrapEvaluate(node: Node, wrap: (evaluate: Evaluate) => Evaluate): void {
  const meta = metaOf(metaOf(node).alternate ?? node);
  const holder = meta.macro ?? meta;
  holder.evaluate = wrap(holder.evaluate);
}

/** The workflow sandbox replaces `Date`, but dates still name the original as their constructor. */
export function recogniseDates({ objectTypesByConstructor: types }: Evaluator): void {
  types.set(Date.prototype.constructor, types.get(Date));
}
