import { sagaError, type RecoveryOp, type RecoveryPreview, type SignalPayload, type StoredRow } from '../plan';
import { record } from './decisions';
import { planRecovery, previewRewind } from './recovery';
import { decisionOf } from './requests';
import { beginRewind } from './rewind';
import { idAt, type Saga } from './saga';
import { fail } from './settle';
import { closeUndo, failUndo, startUndo, stuckRows } from './undo';
import { remainingUndo } from './view';

const MAX_RECOVERIES = 100;

/** Applies an operator's request, or gives the cause of its refusal and changes nothing. */
export function operate(saga: Saga, name: RecoveryOp | 'skip_undo', request: SignalPayload): string | undefined {
  const { state } = saga;
  if (name === 'skip_undo' || stuckRows(saga).length > 0) return unstick(saga, name, request);
  const cuts = planRecovery(saga, name, request.row);
  if (typeof cuts === 'string') return cuts;
  const decision = { ...decisionOf(name, request, saga.now), ...(name === 'retry' && { row: request.row }) };
  state.recoveries = [...state.recoveries, decision].slice(-MAX_RECOVERIES);
  beginRewind(saga, cuts);
  return undefined;
}

/** While an undo is stuck, a retry repeats no step: that undo is tried again, and the others follow. */
export function previewRecovery(saga: Saga, op: RecoveryOp, row?: string): RecoveryPreview {
  if (stuckRows(saga).length === 0) return previewRewind(saga, op, row);
  const found = findStuck(saga, op, row);
  if (typeof found === 'string') return { accepted: false, cause: found };
  const { remaining_undo: undo, remaining_undo_count: undo_count } = remainingUndo(saga);
  return { accepted: true, undo, undo_count, repeat: [], repeat_count: 0, irreversible: [], irreversible_count: 0 };
}

function findStuck(saga: Saga, name: RecoveryOp | 'skip_undo', id?: string): StoredRow | string {
  const stuck = stuckRows(saga).map(({ row }) => row);
  const row = stuck.find((each) => idAt(saga, each) === id);
  if (stuck.length === 0) return 'no undo has failed, so there is none to skip';
  if (!row || name === 'resume') {
    return `the saga waits for retry or skip-undo of: ${stuck.map((each) => idAt(saga, each)).join(', ')}`;
  }
  if (name === 'retry' && row.undo?.status === 'FAILED' && !row.undo.call) {
    return `the undo's arguments cannot be resolved (${row.undo.error?.message ?? ''}); undo it by hand, then skip-undo`;
  }
  return row;
}

function unstick(saga: Saga, name: RecoveryOp | 'skip_undo', request: SignalPayload): string | undefined {
  const row = findStuck(saga, name, request.row);
  if (typeof row === 'string') return row;
  record(saga, row.node, row, decisionOf(name, request, saga.now));

  const effort = saga.state.efforts[row.seq];
  if (effort?.ticket !== undefined) {
    saga.commands.push({ type: 'abandon', ticket: effort.ticket });
    const error = sagaError('STEP_TIMED_OUT', `it did not stop when told to, and ${request.actor} gave up waiting`);
    if (effort.undo) failUndo(saga, row, error);
    else fail(saga, Object.assign(row, { effect: true, unknown: true }), error);
  }
  if (name === 'skip_undo') closeUndo(saga, row, 'SKIPPED');
  else if (saga.state.undoing === row.seq) startUndo(saga, row);
  return undefined;
}
