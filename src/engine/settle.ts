import { byteSize, sagaError, type RowStatus, type SagaError, type StoredRow } from '../plan';
import { resolveCall } from './call';
import { endEffort } from './effort';
import { file, unfile, weigh, writeMark } from './ledger';
import { dropIfUnread, isOverfull, keepResult, OVERFULL } from './results';
import { halt, idAt, progressAt, stepAt, type Saga } from './saga';
import { ownScope } from './scope';

const UNDO_OVERHEAD = 180;

/** Every row's forward work ends here, so this is the one place that decides whether an undo is owed. */
export function settle(saga: Saga, row: StoredRow, status: RowStatus): void {
  endEffort(saga, row.seq);
  const { undo } = stepAt(saga, row);
  // A row that a resume brought back, and that has not run again, keeps the undo that it had.
  if (undo && (row.ran || row.effect) && !(row.undo && row.status === 'PENDING')) {
    const scope = ownScope(saga, row, true);
    scope.compensation = { dirty_failure: status !== 'COMPLETED', has_forward_output: row.output !== undefined };
    const resolved = resolveCall(saga, undo, scope);
    row.undo = 'call' in resolved ? { status: 'PENDING', call: resolved.call } : { status: 'PENDING', ...resolved };
    weigh(saga, row, UNDO_OVERHEAD + ('call' in resolved ? resolved.bytes : byteSize(resolved)));
  }
  unfile(saga, row);
  row.status = status;
  row.endedAt = saga.now;
  // Only a row of unknown outcome can run again, and people read `script`.
  if (!row.unknown) delete row.call?.run;
  file(saga, row);
  delete progressAt(saga, row.node).revived?.[row.index];
}

/** Settles a row that later steps may build on, and moves its iteration along. */
export function pass(saga: Saga, row: StoredRow, status: 'COMPLETED' | 'SKIPPED'): void {
  const { state } = saga;
  const { node, index, step } = row;
  row.error = undefined;
  row.unknown = undefined;
  settle(saga, row, status);
  writeMark(saga, row);
  dropIfUnread(saga, { node, index: index - 1, step });
  state.agenda.push([node, index]);
  if (status === 'SKIPPED') return;
  keepResult(saga, row);
  if (isOverfull(saga)) halt(saga, sagaError('PAYLOAD_TOO_LARGE', `${idAt(saga, row)}: ${OVERFULL}`));
}

export function fail(saga: Saga, row: StoredRow, error: SagaError): void {
  row.error = error;
  weigh(saga, row, byteSize(error));
  settle(saga, row, 'FAILED');
  writeMark(saga, row);
  halt(saga, sagaError(error.code, `${idAt(saga, row)}: ${error.message}`));
}

/** Settles a row that the saga stopped before it could finish. */
export function cutShort(saga: Saga, row: StoredRow): void {
  const ran = stepAt(saga, row).action.kind !== 'sleep' && (row.attempts ?? 0) > 0;
  if (ran || row.effect) {
    fail(saga, row, row.error ?? sagaError('CANCELLED', 'the saga stopped before this step could finish'));
  } else {
    settle(saga, row, 'SKIPPED');
  }
}
