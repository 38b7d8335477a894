import type { Position, RecoveryOp, RecoveryPreview } from '../plan';
import { cutsOf, inOrder, isBefore, isReset, isResumed, isRetried, markedRows, resetRows } from './cuts';
import { seqAt } from './lanes';
import { isOwed, isStanding, isUndone, MARK } from './marks';
import { idAt, isHarmless, nodeAt, progressAt, stepAt, type Saga } from './saga';
import type { Cuts, Progress } from './state';

const MAX_LISTED = 1000;
const MAX_CHOICES = 40;

/** Works out what a resume or a retry resets, or why it is refused. It changes nothing. */
export function planRecovery(saga: Saga, op: RecoveryOp, row = ''): Cuts | string {
  const { phase } = saga.state;
  if (phase !== 'paused' && phase !== 'ended') {
    return `only a paused or closed saga can be ${op === 'resume' ? 'resumed' : 'retried'}, and this one is still going`;
  }
  return op === 'resume' ? planResume(saga) : planRetry(saga, row);
}

function planResume(saga: Saga): Cuts | string {
  if (!saga.state.error) return 'the saga has completed, so there is nothing to resume';
  const cuts = cutsOf(saga);
  return repeatProblem(saga, cuts) ?? exhaustionProblem(saga, cuts) ?? cuts;
}

function planRetry(saga: Saga, row: string): Cuts | string {
  const target = findTarget(saga, row);
  if (!target) return `nothing called "${row}" has run; retry one of: ${choices(saga)}`;
  const undone = earliestUndone(saga, target);
  if (undone) {
    const id = idAt(saga, undone);
    return `${id} comes earlier and was undone, and a retry never builds on undone work; run: retry ${id}`;
  }
  const cuts = cutsOf(saga, target);
  return repeatProblem(saga, cuts) ?? cuts;
}

/**
 * A finished effect is repeated only by a retry that leads to it. That holds for the other branches of a graph too, which
 * a retry resumes. One such retry speaks for them all, or two branches would each bar the other's.
 */
function repeatProblem(saga: Saga, cuts: Cuts): string | undefined {
  const repeated = resetRows(saga, cuts).filter(({ mark }) => mark === MARK.irreversible || mark === MARK.waived);
  const [first] = repeated;
  if (!first || isRetried(cuts, first) || repeated.every((row) => isRetried(cuts, row))) return undefined;
  const why = first.mark === MARK.waived ? 'whose undo was skipped' : 'whose effect has no undo';
  const named = idAt(saga, earliestUndone(saga, first) ?? first);
  return `that would repeat ${idAt(saga, first)}, ${why}; to repeat it all the same, run: retry ${named}`;
}

function exhaustionProblem(saga: Saga, cuts: Cuts): string | undefined {
  for (const [node, { status, marks }] of saga.state.nodes.entries()) {
    const { id, body } = nodeAt(saga, node);
    if (status === 'exhausted' && !isReset(cuts, { node, index: marks.length - 1, step: body.length - 1 })) {
      return `${id} ran out and has no pass left; to give it its passes back, run: retry ${id}`;
    }
  }
  return undefined;
}

function isReached({ status, marks }: Progress): boolean {
  return status !== 'pending' || marks.some((lane) => lane !== '');
}

function findTarget(saga: Saga, row: string): Position | undefined {
  const [, id, digits, stepId] = /^([^[]+)(?:\[(\d+)\](?:\.(.+))?)?$/.exec(row) ?? [];
  const node = saga.plan.nodes.findIndex((each) => each.id === id);
  if (node < 0 || !isReached(progressAt(saga, node))) return undefined;
  if (digits === undefined) return { node, index: 0, step: 0 };
  const { loop, body } = nodeAt(saga, node);
  const index = Number(digits);
  const step = stepId === undefined ? 0 : body.findIndex((each) => each.id === stepId);
  const settled = progressAt(saga, node).marks[index]?.length ?? -1;
  return loop && step >= 0 && step <= settled ? { node, index, step } : undefined;
}

function choices(saga: Saga): string {
  const reached = saga.plan.nodes.flatMap(({ id, loop }, node) => {
    const progress = progressAt(saga, node);
    const count = progress.marks.length;
    if (!isReached(progress)) return [];
    if (!loop || count === 0) return [id];
    return [id, count === 1 ? `${id}[0]` : `${id}[0] to ${id}[${count - 1}]`];
  });
  return reached.slice(0, MAX_CHOICES).join(', ') + (reached.length > MAX_CHOICES ? ', …' : '');
}

function earliestUndone(saga: Saga, target: Position): Position | undefined {
  for (const row of markedRows(saga, inOrder(saga.plan, [target.node]))) {
    if (row.node === target.node && !isBefore(row, target)) break;
    if (isUndone(row.mark)) return row;
  }
  return undefined;
}

export function previewRewind(saga: Saga, op: RecoveryOp, row?: string): RecoveryPreview {
  const cuts = planRecovery(saga, op, row);
  if (typeof cuts === 'string') return { accepted: false, cause: cuts };
  const repeat = resetRows(saga, cuts).filter(({ mark }) => mark !== MARK.skipped);
  const undo = repeat
    .filter((each) => isOwed(each.mark) && !(each.mark === MARK.unknownOwed && isResumed(cuts, each)))
    .sort((a, b) => seqAt(saga, b) - seqAt(saga, a));
  const irreversible = repeat.filter((each) => isStanding(each.mark) && !isHarmless(saga, stepAt(saga, each).action));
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
