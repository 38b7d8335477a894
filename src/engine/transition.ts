import { sagaError } from '../plan';
import { refuseAtGate } from './decisions';
import { proceed, send, type Verdict } from './effort';
import { announce, known } from './notices';
import { receiveOutcome } from './outcome';
import { adoptPage, readPage, sealPages } from './pages';
import { sweep } from './rewind';
import { halt, idAt, progressAt, rowAt, stepAt, type Command, type Event, type Saga } from './saga';
import { schedule } from './schedule';
import { receiveSignal } from './signals';
import type { Effort, Timer } from './state';
import { concludeRow } from './step';
import { cancel, windDown } from './stop';
import { concludeUndo, driveUndo } from './undo';

/** Applies one event at the time `now`, and gives what must be done about it. It does none of that itself. */
export function transition(saga: Saga, event: Event, now: number): Command[] {
  const { state } = saga;
  const before = known(saga);
  saga.now = now;
  saga.commands = [];
  state.revision += 1;
  if (event.type === 'continued') resend(saga);
  // A decision that arrives after its gate has expired is too late, whichever of the two is heard of first.
  for (let timer = state.timers[0]; timer && timer.at <= now; timer = state.timers[0]) {
    state.timers.shift();
    fire(saga, timer);
    if (state.phase === 'stopping') windDown(saga);
  }
  apply(saga, event);
  advance(saga);
  sealPages(saga);
  announce(saga, before);
  return saga.commands;
}

/** When the saga next needs a `tick`. */
export function nextWake({ state }: Saga): number | undefined {
  return state.timers[0]?.at;
}

function resend(saga: Saga): void {
  const { state } = saga;
  for (const effort of Object.values(state.efforts)) if (effort.ticket !== undefined) send(saga, effort, effort.ticket);
  if (state.reading !== undefined) readPage(saga, state.reading);
  if (state.phase === 'stopping') saga.commands.push({ type: 'withdraw', interrupt: state.interrupted ?? false });
}

function apply(saga: Saga, event: Event): void {
  const { state } = saga;
  switch (event.type) {
    case 'tick':
    case 'continued':
      return;
    case 'signal':
      return receiveSignal(saga, event);
    case 'cancel':
      return cancel(saga);
    case 'page':
      if (state.reading === undefined) return;
      adoptPage(saga, event.rows);
      if (state.rewind) sweep(saga, state.rewind, event.rows);
      return;
    case 'outcome':
    case 'overdue': {
      const effort = state.efforts[event.seq];
      if (!effort || effort.ticket !== event.ticket) return;
      if (event.type === 'overdue') holdFor(saga, effort);
      else conclude(saga, effort, receiveOutcome(saga, effort, event.outcome));
    }
  }
}

function conclude(saga: Saga, effort: Effort, verdict: Verdict | undefined): void {
  (effort.undo ? concludeUndo : concludeRow)(saga, rowAt(saga, effort.seq), verdict);
}

function holdFor(saga: Saga, { seq, undo, failures }: Effort): void {
  const { overdue } = saga.state;
  const row = rowAt(saga, seq);
  if (!overdue.includes(seq)) overdue.push(seq);
  if (!undo && failures + 1 >= stepAt(saga, row).attempts) {
    halt(saga, sagaError('STEP_TIMED_OUT', `${idAt(saga, row)}: it ran out of time, and did not stop when told to`));
  }
}

function fire(saga: Saga, timer: Timer): void {
  const { state, plan } = saga;
  switch (timer.kind) {
    case 'breath':
      return;
    case 'wall': {
      const message = `the saga's budget of ${plan.budget?.wallSeconds ?? 0} seconds is spent`;
      return halt(saga, sagaError('BUDGET_EXCEEDED', message), true);
    }
    case 'interval':
      progressAt(saga, timer.node).rested = true;
      state.agenda.push([timer.node]);
      return;
    case 'gate': {
      const gate = state.gates.find(({ id }) => id === timer.id);
      if (gate) refuseAtGate(saga, gate, sagaError('APPROVAL_EXPIRED', 'nobody decided in time'));
      return;
    }
    case 'effort': {
      const effort = state.efforts[timer.seq];
      if (effort) conclude(saga, effort, proceed(saga, effort));
    }
  }
}

function advance(saga: Saga): void {
  const { state } = saga;
  if (state.phase === 'running' && !driveUndo(saga, 'doomed')) schedule(saga);
  if (state.phase === 'stopping') windDown(saga);
  if (state.phase === 'undoing' && !driveUndo(saga, 'owed')) state.phase = 'ended';
  if (state.phase === 'ended') {
    state.endedAt ??= saga.now;
    state.timers = [];
  }
}
