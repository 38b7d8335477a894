import { itemAt, type Plan, type Position, type RecoveryOp, type RecoveryPreview } from '../plan';
import { isIrreversible, isKept, isOwed, isUndone, MARK } from './marks';
import { idAt, isFinished, nodeAt, progressAt, type Saga } from './saga';
import type { Cut } from './state';

/** Where a retry begins. `whole` is for a loop that is named by its own id. */
type Target = Position & { whole: boolean };

type Cuts = Record<number, Cut>;

const MAX_LISTED = 1000;

/** Works out what a resume or a retry resets, or why it is refused. It changes nothing. */
export function planRecovery(saga: Saga, op: RecoveryOp, row: string | undefined): Cuts | string {
  const { state } = saga;
  if (state.phase !== 'paused' && state.phase !== 'ended') {
    return `only a paused or closed saga can be ${op === 'resume' ? 'resumed' : 'retried'}, and this one is still going`;
  }
  if (op === 'resume') {
    if (!state.error) return 'the saga has completed, so there is nothing to resume';
    const cuts = cutsOf(saga);
    return resumeProblem(saga, cuts) ?? cuts;
  }
  const target = findTarget(saga, row ?? '');
  if (!target) return `nothing called "${row ?? ''}" has run; retry one of: ${choices(saga)}`;
  const undone = earliestUndone(saga, target);
  if (!undone) return cutsOf(saga, target);
  const id = idAt(saga, undone);
  return `${id} comes earlier and was undone, and a retry never builds on undone work; run: retry ${id}`;
}

function needsOf({ nodes, maxParallel }: Plan, node: number): number[] {
  if (maxParallel !== undefined) return itemAt(nodes, node).needs ?? [];
  return node === 0 ? [] : [node - 1];
}

/** The given nodes and all that they need, each after its needs. */
function inOrder(plan: Plan, nodes: Iterable<number>, order = new Set<number>()): Set<number> {
  for (const node of nodes) if (!order.has(node)) inOrder(plan, needsOf(plan, node), order).add(node);
  return order;
}

function cutsOf(saga: Saga, target?: Target): Cuts {
  const cuts: Cuts = {};
  for (const node of inOrder(saga.plan, saga.plan.nodes.keys())) {
    const own = target?.node === node ? target : undefined;
    const whole = own?.whole === true || needsOf(saga.plan, node).some((need) => need in cuts);
    const cut = whole ? { whole, from: [], resumed: [] } : cutOf(saga, node, own);
    if (cut) cuts[node] = cut;
  }
  return cuts;
}

function cutOf(saga: Saga, node: number, target: Target | undefined): Cut | undefined {
  const { body, loop } = nodeAt(saga, node);
  const progress = progressAt(saga, node);
  const independent = loop?.mode === 'foreach' && loop.parallel > 1;
  const cut: Cut = { whole: isUndone(progress.marks[0]?.[0]) && !independent, from: [], resumed: [] };
  for (const [index, marks] of progress.marks.entries()) {
    let kept = 0;
    while (isKept(marks[kept])) kept += 1;
    const targeted = target?.index === index;
    cut.from.push(targeted ? Math.min(kept, target.step) : kept);
    if (kept < body.length && !isUndone(marks[kept]) && !(targeted && target.step <= kept)) cut.resumed.push(index);
    if (targeted || (kept < body.length && !independent)) break;
  }
  const intact = cut.from.every((step) => step === body.length);
  // A step that finished while the saga was stopping has not been told so.
  const finished = isFinished(progress) || (!loop && cut.from.length > 0);
  return intact && finished ? undefined : cut;
}

/** Every settled row that the cuts reset. */
function* resetRows(saga: Saga, cuts: Cuts): Generator<Position & { mark: string }> {
  for (const node of inOrder(saga.plan, saga.plan.nodes.keys())) {
    const cut = cuts[node];
    if (!cut) continue;
    for (const [index, marks] of progressAt(saga, node).marks.entries()) {
      for (let step = cut.from[index] ?? 0; step < marks.length; step++) {
        yield { node, index, step, mark: marks.charAt(step) };
      }
    }
  }
}

function resumeProblem(saga: Saga, cuts: Cuts): string | undefined {
  let undone: Position | undefined;
  for (const row of resetRows(saga, cuts)) {
    if (isUndone(row.mark)) undone ??= row;
    if (!isIrreversible(row.mark)) continue;
    const why = row.mark === MARK.waived ? 'whose undo was skipped' : 'whose effect has no undo';
    return `a resume would repeat ${idAt(saga, row)}, ${why}; to do that, run: retry ${idAt(saga, undone ?? row)}`;
  }
  for (const [node, { status, marks }] of saga.state.nodes.entries()) {
    const { id, body } = nodeAt(saga, node);
    if (status === 'exhausted' && cuts[node]?.from[marks.length - 1] === body.length) {
      return `${id} ran out and has no pass left; to give it its passes back, run: retry ${id}`;
    }
  }
  return undefined;
}

function findTarget(saga: Saga, row: string): Target | undefined {
  const [, id, digits, stepId] = /^([^[]+)(?:\[(\d+)\](?:\.(.+))?)?$/.exec(row) ?? [];
  const node = saga.plan.nodes.findIndex((each) => each.id === id);
  if (node < 0) return undefined;
  const { loop, body } = nodeAt(saga, node);
  const { marks, status } = progressAt(saga, node);
  if (status === 'pending') return undefined;
  if (digits === undefined) return { node, index: 0, step: 0, whole: true };
  const index = Number(digits);
  const step = stepId === undefined ? 0 : body.findIndex((each) => each.id === stepId);
  return loop && step >= 0 && step <= (marks[index]?.length ?? -1) ? { node, index, step, whole: false } : undefined;
}

function choices(saga: Saga): string {
  const reached = saga.plan.nodes.flatMap(({ id, loop }, node) => {
    const { status, marks } = progressAt(saga, node);
    if (status === 'pending') return [];
    if (!loop || marks.length === 0) return [id];
    return [id, marks.length === 1 ? `${id}[0]` : `${id}[0] to ${id}[${marks.length - 1}]`];
  });
  return reached.slice(0, 40).join(', ') + (reached.length > 40 ? ', …' : '');
}

function earliestUndone(saga: Saga, target: Target): Position | undefined {
  for (const node of inOrder(saga.plan, [target.node])) {
    for (const [index, marks] of progressAt(saga, node).marks.entries()) {
      for (let step = 0; step < marks.length; step++) {
        const reached = index > target.index || (index === target.index && step >= target.step);
        if (node === target.node && reached) return undefined;
        if (marks[step] === MARK.undone) return { node, index, step };
      }
    }
  }
  return undefined;
}

export function previewRecovery(saga: Saga, op: RecoveryOp, row?: string): RecoveryPreview {
  const cuts = planRecovery(saga, op, row);
  if (typeof cuts === 'string') return { accepted: false, cause: cuts };
  const repeat = [...resetRows(saga, cuts)].filter(({ mark }) => mark !== MARK.skipped);
  const revived = ({ node, index, mark }: Position & { mark: string }): boolean =>
    mark === MARK.unknownOwed && cuts[node]?.resumed.includes(index) === true;
  const undo = byUndoOrder(
    saga,
    repeat.filter((each) => isOwed(each.mark) && !revived(each)),
  );
  const irreversible = repeat.filter(({ mark }) => isIrreversible(mark));
  const ids = (rows: Position[]): string[] => rows.slice(0, MAX_LISTED).map((each) => idAt(saga, each));
  return {
    accepted: true,
    undo: ids(undo),
    undo_count: undo.length,
    repeat: ids(repeat),
    repeat_count: repeat.length,
    irreversible: ids(irreversible),
    irreversible_count: irreversible.length,
  };
}

/** Sorts by when each iteration was minted. That is the undo order, but for an iteration that was minted twice. */
export function byUndoOrder<T extends Position>(saga: Saga, rows: T[]): T[] {
  const seq = ({ node, index, step }: Position): number => (progressAt(saga, node).starts[index] ?? 0) + step;
  return rows.sort((a, b) => seq(b) - seq(a));
}
