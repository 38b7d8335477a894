import { sagaError } from '../plan';
import { closeGate } from './gates';
import { abandonLane, openLanes } from './lanes';
import { isSettled } from './ledger';
import { clearTimers, halt, rowAt, type Saga } from './saga';
import { cutShort } from './settle';
import { driveUndo } from './undo';

export function cancel(saga: Saga): void {
  const { state } = saga;
  // Undo is under way already, and nothing may stop it.
  if (state.phase === 'undoing' || state.phase === 'ended' || state.cancelled) return;
  state.cancelled = true;
  // A rewind is finished first, so that no row is left half reset.
  if (state.phase !== 'rewinding') haltCancelled(saga);
}

export function haltCancelled(saga: Saga): void {
  const { state } = saga;
  const after = state.error ? ` after ${state.error.code}: ${state.error.message}` : '';
  const error = sagaError('CANCELLED', `the saga was cancelled${after}`);
  halt(saga, error, true);
  state.error = error;
  if (state.phase === 'paused') state.phase = 'undoing';
}

/** Ends all that only waits. Once the running work has settled too, the saga pauses or undoes. */
export function windDown(saga: Saga): void {
  const { state } = saga;
  for (const gate of state.gates) {
    closeGate(saga, gate);
    if (gate.seq !== undefined) cutShort(saga, rowAt(saga, gate.seq));
  }
  for (const { seq, undo, ticket } of Object.values(state.efforts)) {
    if (!undo && ticket === undefined) cutShort(saga, rowAt(saga, seq));
  }
  clearTimers(saga, (timer) => timer.kind !== 'effort' || timer.seq !== state.undoing);
  if (state.busy > 0 || state.undoing !== undefined || state.reading !== undefined) return;

  for (const row of Object.values(state.rows)) if (!isSettled(row)) cutShort(saga, row);
  for (const { node, index } of openLanes(saga)) abandonLane(saga, node, index);
  state.agenda = [];
  if (!pauses(saga)) state.phase = 'undoing';
  // What a retry has reset is undone even so: a paused saga has nothing under way.
  else if (!driveUndo(saga, 'doomed')) state.phase = 'paused';
}

export function pauses({ plan, state }: Saga): boolean {
  return plan.onFailure === 'pause' && !state.cancelled;
}
