import type { Position, StoredRow } from '../plan';
import { markOf, owesUndo } from './marks';
import { progressAt, type Saga } from './saga';

const ROW_OVERHEAD = 200;

export function newRow(seq: number, { node, index, step }: Position): StoredRow {
  // What most rows come to hold is laid out now, so that they share one shape and stay fast.
  return {
    seq,
    node,
    index,
    step,
    status: 'PENDING',
    bytes: ROW_OVERHEAD,
    call: undefined,
    startedAt: undefined,
    attempts: undefined,
    effect: undefined,
    unknown: undefined,
    ran: undefined,
    output: undefined,
    facts: undefined,
    error: undefined,
    undo: undefined,
    endedAt: undefined,
  };
}

export function isSettled({ status }: StoredRow): boolean {
  return status !== 'PENDING' && status !== 'RUNNING' && status !== 'AWAITING_HUMAN';
}

/** Counts bytes that have been added to a row. */
export function weigh({ state }: Saga, row: StoredRow, bytes: number): void {
  row.bytes += bytes;
  state.bytes[isSettled(row) ? 'settled' : 'open'] += bytes;
}

/** Takes a row into the state. To change whether it is settled, owed or superseded, `unfile` it first. */
export function file({ state }: Saga, row: StoredRow): void {
  state.rows[row.seq] = row;
  state.bytes[isSettled(row) ? 'settled' : 'open'] += row.bytes;
  if (!isSettled(row) || !owesUndo(row)) return;
  insert(state.owed, row.seq);
  if (row.superseded) insert(state.doomed, row.seq);
}

export function unfile({ state }: Saga, row: StoredRow): void {
  state.bytes[isSettled(row) ? 'settled' : 'open'] -= row.bytes;
  if (!isSettled(row) || !owesUndo(row)) return;
  remove(state.owed, row.seq);
  if (row.superseded) remove(state.doomed, row.seq);
}

export function writeMark(saga: Saga, row: StoredRow): void {
  if (row.superseded) return;
  const { marks } = progressAt(saga, row.node);
  // A row that a resume brought back can settle before the iterations below it have begun again.
  while (marks.length < row.index) marks.push('');
  const lane = marks[row.index] ?? '';
  marks[row.index] = lane.slice(0, row.step) + markOf(row) + lane.slice(row.step + 1);
}

function insert(sorted: number[], seq: number): void {
  sorted.splice(placeOf(sorted, seq), 0, seq);
}

function remove(sorted: number[], seq: number): void {
  sorted.splice(placeOf(sorted, seq), 1);
}

function placeOf(sorted: number[], seq: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? seq) < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}
