import { itemAt, type StoredRow } from '../plan';
import { file, newRow } from './ledger';
import { dropUnreadOfIteration } from './results';
import { idAt, nodeAt, progressAt, rowAt, type Saga } from './saga';

/** Mints the rows that an iteration has still to run, unless they are minted already. */
export function openLane(saga: Saga, node: number, index: number): void {
  const { state } = saga;
  const progress = progressAt(saga, node);
  if (progress.lanes[index] !== undefined) return;
  const settled = (progress.marks[index] ??= '').length;
  const first = settled + (progress.revived?.[index] === undefined ? 0 : 1);
  if (settled === 0) progress.starts[index] = progress.revived?.[index] ?? state.nextSeq;
  progress.lanes[index] = { seq: state.nextSeq, step: first };
  state.nextSeq += nodeAt(saga, node).body.length - first;
  dropUnreadOfIteration(saga, node, index - 1);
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
  const { inheritances } = saga.state;
  const { lanes, revived } = progressAt(saga, node);
  const again = revived?.[index];
  if (again !== undefined) return rowAt(saga, again);
  const lane = itemAt(lanes, index);
  const row = newRow(lane.seq++, { node, index, step: lane.step++ });
  const id = idAt(saga, row);
  if (Object.hasOwn(inheritances, id)) {
    Object.assign(row, inheritances[id]);
    row.bytes += JSON.stringify(inheritances[id]).length;
    delete inheritances[id];
  }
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
