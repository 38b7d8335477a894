import { clip, sagaError, type Json, type SagaError, type StoredRow, type UndoStatus } from '../plan';
import { endEffort, startEffort, type Verdict } from './effort';
import { file, unfile, weigh, writeMark } from './ledger';
import { readPage } from './pages';
import { rowAt, type Saga } from './saga';
import type { Page } from './state';

const MAX_OUTPUT_KEPT = 8192;

/**
 * Keeps one undo going, highest row first: of every row that is `owed` one, or only of the `doomed`.
 * It says whether any is left.
 */
export function driveUndo(saga: Saga, which: 'owed' | 'doomed'): boolean {
  const { state } = saga;
  if (state.undoing !== undefined || state.reading !== undefined) return true;
  const highestOf = (page: Page): number => (which === 'owed' ? page.owed : page.doomed);
  let seq = state[which].at(-1) ?? -1;
  let page: Page | undefined;
  for (const sealed of state.pages) {
    if (highestOf(sealed) <= seq) continue;
    seq = highestOf(sealed);
    page = sealed;
  }
  if (seq < 0) return false;
  if (which === 'owed') state.compensated = true;
  if (page) readPage(saga, page.id);
  else startUndo(saga, rowAt(saga, seq));
  return true;
}

export function startUndo(saga: Saga, row: StoredRow): void {
  if (!row.undo) return;
  saga.state.undoing = row.seq;
  // Arguments that could not be resolved never will be, and to pass over the undo in silence would lose it.
  row.undo.status = row.undo.call ? 'RUNNING' : 'FAILED';
  if (row.undo.call) concludeUndo(saga, row, startEffort(saga, row, true));
}

export function concludeUndo(saga: Saga, row: StoredRow, verdict: Verdict | undefined): void {
  if (!verdict) return;
  if (verdict.kind === 'completed') return closeUndo(saga, row, 'COMPLETED', verdict.output);
  failUndo(
    saga,
    row,
    verdict.kind === 'failed' ? verdict.error : sagaError('STEP_FAILED', 'an undo cannot ask a person'),
  );
}

export function failUndo(saga: Saga, row: StoredRow, error: SagaError): void {
  endEffort(saga, row.seq);
  if (row.undo) Object.assign(row.undo, { status: 'FAILED', error });
}

export function closeUndo(saga: Saga, row: StoredRow, status: UndoStatus, output?: Json): void {
  const { state } = saga;
  const { undo } = row;
  if (!undo) return;
  endEffort(saga, row.seq);
  unfile(saga, row);
  undo.status = status;
  undo.endedAt = saga.now;
  delete undo.call?.run;
  if (status === 'COMPLETED') {
    row.status = 'COMPENSATED';
    undo.error = undefined;
  }
  file(saga, row);
  writeMark(saga, row);
  if (output !== undefined) {
    const text = JSON.stringify(output);
    undo.output = text.length > MAX_OUTPUT_KEPT ? clip(text, MAX_OUTPUT_KEPT) : output;
    weigh(saga, row, Math.min(text.length, MAX_OUTPUT_KEPT));
  }
  if (state.undoing === row.seq) state.undoing = undefined;
}

/** The rows that wait for an operator, and why. */
export function stuckRows(saga: Saga): { row: StoredRow; cause: string }[] {
  const { state } = saga;
  const stuck = state.overdue.map((seq) => ({
    row: rowAt(saga, seq),
    cause: `its ${state.efforts[seq]?.undo ? 'undo' : 'work'} was told to stop, and is still running`,
  }));
  const row = state.undoing === undefined ? undefined : rowAt(saga, state.undoing);
  if (row?.undo?.status === 'FAILED') stuck.push({ row, cause: `its undo failed: ${row.undo.error?.message ?? ''}` });
  return stuck;
}
