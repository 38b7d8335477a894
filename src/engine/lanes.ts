import { itemAt, type Position, type StoredRow } from '../plan';
import { file, newRow } from './ledger';
import { dropUnreadOfIteration } from './results';
import { nodeAt, progressAt, rowAt, type Saga } from './saga';

/** Mints the rows that an iteration has still to run, unless they are minted already. */
export function openLane(saga: Saga, node: number, index: number): void {
  const { state } = saga;
  const progress = progressAt(saga, node);
  if (progress.lanes[index] !== undefined) return;
  const settled = (progress.marks[index] ??= '').length;
  const first = settled + (progress.revived?.[index] === undefined ? 0 : 1);
  if (first === 0) {
    progress.starts[index] = state.nextSeq;
    delete progress.remints?.[index];
  } else {
    const earlier = progress.remints?.[index]?.filter(({ step }) => step < first) ?? [];
    (progress.remints ??= {})[index] = [...earlier, { seq: state.nextSeq, step: first }];
  }
  progress.lanes[index] = { seq: state.nextSeq, step: first };
  state.nextSeq += nodeAt(saga, node).body.length - first;
  dropUnreadOfIteration(saga, node, index - 1);
}

/** The `seq` of the current row in a place, even if the row is sealed. */
export function seqAt(saga: Saga, { node, index, step }: Position): number {
  const { starts, remints } = progressAt(saga, node);
  const remint = remints?.[index]?.findLast((each) => each.step <= step);
  return remint ? remint.seq + step - remint.step : itemAt(starts, index) + step;
}

export function startLane(saga: Saga, node: number, index: number): void {
  openLane(saga, node, index);
  saga.state.agenda.push([node, index]);
}

export function isComplete(saga: Saga, node: number, index: number): boolean {
  return progressAt(saga, node).marks[index]?.length === nodeAt(saga, node).body.length;
}

/** The row that an iteration has come to. */
export function takeRow(saga: Saga, node: number, index: number): StoredRow {
  const { lanes, revived } = progressAt(saga, node);
  const again = revived?.[index];
  if (again !== undefined) return rowAt(saga, again);
  const lane = itemAt(lanes, index);
  const row = newRow(lane.seq++, { node, index, step: lane.step++ });
  file(saga, row);
  return row;
}

/** The rows of an iteration that are minted and have not begun. */
export function unbegunRows(saga: Saga, node: number, index: number): StoredRow[] {
  const { seq, step } = itemAt(progressAt(saga, node).lanes, index);
  const length = nodeAt(saga, node).body.length - step;
  return Array.from({ length }, (_, later) => newRow(seq + later, { node, index, step: step + later }));
}

/** Gives up an iteration. Its rows that never began stay on record as skipped. */
export function abandonLane(saga: Saga, node: number, index: number, superseded = false): void {
  for (const row of unbegunRows(saga, node, index)) {
    file(saga, { ...row, status: 'SKIPPED', ...(superseded && { superseded }) });
  }
  delete progressAt(saga, node).lanes[index];
}

export function openLanes(saga: Saga): { node: number; index: number }[] {
  return saga.state.nodes.flatMap(({ lanes }, node) => Object.keys(lanes).map((index) => ({ node, index: +index })));
}
