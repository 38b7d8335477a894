import { itemAt, type Plan, type Position } from '../plan';
import { isKept, isUndone } from './marks';
import { isFinished, nodeAt, progressAt, type Saga } from './saga';
import type { Cut, Cuts } from './state';

/** A settled row, as far as the marks tell of it. */
export type Marked = Position & { mark: string };

function needsOf({ nodes, maxParallel }: Plan, node: number): number[] {
  if (maxParallel !== undefined) return itemAt(nodes, node).needs ?? [];
  return node === 0 ? [] : [node - 1];
}

/** The given nodes and all that they need, each after its needs. */
export function inOrder(
  plan: Plan,
  nodes: Iterable<number> = plan.nodes.keys(),
  order = new Set<number>(),
): Set<number> {
  for (const node of nodes) if (!order.has(node)) inOrder(plan, needsOf(plan, node), order).add(node);
  return order;
}

export function* markedRows(saga: Saga, nodes: Iterable<number>): Generator<Marked> {
  for (const node of nodes) {
    for (const [index, marks] of progressAt(saga, node).marks.entries()) {
      for (let step = 0; step < marks.length; step++) yield { node, index, step, mark: marks.charAt(step) };
    }
  }
}

/** Of two places in one node. */
export function isBefore(a: Omit<Position, 'node'>, b: Omit<Position, 'node'>): boolean {
  return a.index < b.index || (a.index === b.index && a.step < b.step);
}

/** A resume cuts each iteration at its first row that is not kept. A retry does the same, and cuts at its `target` too. */
export function cutsOf(saga: Saga, target?: Position): Cuts {
  const cuts: Cuts = {};
  for (const node of inOrder(saga.plan)) {
    const above = needsOf(saga.plan, node).flatMap((need) => cuts[need] ?? []);
    const own = target?.node === node ? target : undefined;
    const retried = above.some((cut) => cut.retried) ? { index: 0, step: 0 } : own;
    const cut = above.length > 0 ? { from: [], resumed: [], asksAgain: true } : cutOf(saga, node, own);
    if (cut) cuts[node] = { ...cut, retried };
  }
  return cuts;
}

function cutOf(saga: Saga, node: number, target: Position | undefined): Cut | undefined {
  const { body, loop } = nodeAt(saga, node);
  const progress = progressAt(saga, node);
  const independent = loop?.mode === 'foreach' && loop.parallel > 1;
  const cut: Cut = { from: [], resumed: [], asksAgain: target?.index === 0 && target.step === 0 };
  for (const [index, marks] of progress.marks.entries()) {
    let kept = 0;
    while (isKept(marks[kept])) kept += 1;
    const limit = target?.index === index ? target.step : Infinity;
    cut.from.push(Math.min(kept, limit));
    if (isUndone(marks[kept])) cut.asksAgain = true;
    else if (kept < Math.min(body.length, limit)) cut.resumed.push(index);
    if (target?.index === index || (kept < body.length && !independent)) break;
  }
  const intact = !target && cut.from.every((step) => step === body.length);
  // A step that finished while the saga was stopping has not been told so.
  const finished = isFinished(progress) || (!loop && cut.from.length > 0);
  return intact && finished ? undefined : cut;
}

export function isReset(cuts: Cuts, { node, index, step }: Position): boolean {
  const cut = cuts[node];
  return cut !== undefined && step >= (cut.from[index] ?? 0);
}

/** Its iteration goes on from this row, and all that the row could read is kept. */
export function isResumed(cuts: Cuts, { node, index, step }: Position): boolean {
  const cut = cuts[node];
  return cut?.from[index] === step && cut.resumed.includes(index);
}

/** The row is the one that a retry names, or comes after it. */
export function isRetried(cuts: Cuts, row: Position): boolean {
  const retried = cuts[row.node]?.retried;
  return retried !== undefined && !isBefore(row, retried);
}

export function resetRows(saga: Saga, cuts: Cuts): Marked[] {
  return [...markedRows(saga, inOrder(saga.plan))].filter((row) => isReset(cuts, row));
}
