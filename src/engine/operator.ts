import { sagaError, type RecoveryOp, type SignalPayload } from '../plan';
import { record } from './decisions';
import { planRecovery } from './recovery';
import { decisionOf } from './requests';
import { beginRewind } from './rewind';
import { idAt, type Saga } from './saga';
import { fail } from './settle';
import { closeUndo, failUndo, startUndo, stuckRows } from './undo';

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

function unstick(saga: Saga, name: RecoveryOp | 'skip_undo', request: SignalPayload): string | undefined {
  const stuck = stuckRows(saga).map(({ row }) => row);
  const row = stuck.find((each) => idAt(saga, each) === request.row);
  if (stuck.length === 0) return 'no undo has failed, so there is none to skip';
  if (!row || name === 'resume') {
    return `the saga waits for retry or skip-undo of: ${stuck.map((each) => idAt(saga, each)).join(', ')}`;
  }
  if (name === 'retry' && row.undo?.status === 'FAILED' && !row.undo.call) {
    return `the undo's arguments cannot be resolved (${row.undo.error?.message ?? ''}); undo it by hand, then skip-undo`;
  }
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
