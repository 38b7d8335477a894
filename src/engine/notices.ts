import type { Decision, Notice } from '../plan';
import { summariseGate } from './gates';
import type { Saga } from './saga';
import type { Phase } from './state';
import { statusOf, stuckOf } from './view';

/** What people were last told of. */
export interface Known {
  phase: Phase;
  serial: number;
  stuck: string[];
  recovery: Decision | undefined;
}

export function known(saga: Saga): Known {
  const { phase, serial, recoveries } = saga.state;
  return { phase, serial, stuck: stuckOf(saga).map(({ row }) => row), recovery: recoveries.at(-1) };
}

/** Tells of what an event has left changed, so that a gate that closed as it opened is never announced. */
export function announce(saga: Saga, before: Known): void {
  const { state } = saga;
  for (const gate of state.gates.slice(state.gates.findLastIndex(({ serial }) => serial < before.serial) + 1)) {
    notify(saga, 'gate_opened', { gate: summariseGate(saga, gate) });
  }
  for (const stuck of stuckOf(saga)) if (!before.stuck.includes(stuck.row)) notify(saga, 'undo_failed', { stuck });
  const moved = state.phase !== before.phase || state.recoveries.at(-1) !== before.recovery;
  if (moved && (state.phase === 'paused' || state.phase === 'ended')) notify(saga, state.phase);
}

function notify(saga: Saga, event: Notice['event'], detail?: Pick<Notice, 'gate' | 'stuck'>): void {
  const { state, plan } = saga;
  const notice: Notice = {
    id: `${state.traceId}-notice-${state.serial++}`,
    event,
    saga_id: state.id,
    blueprint: plan.name,
    status: statusOf(saga),
    error: state.error ?? null,
    at: new Date(saga.now).toISOString(),
    ...detail,
  };
  saga.commands.push({ type: 'notify', notice });
}
