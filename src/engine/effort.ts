import type { Act, Json, JsonObject, SagaError, StoredRow, Work } from '../plan';
import { overBudget } from './budget';
import { jobOf } from './call';
import { endConversation, overLength, startConversation } from './conversation';
import { idAt, keyOf, rowAt, setTimer, stepAt, type Saga } from './saga';
import type { Effort } from './state';

/** How an effort has ended, or paused. While it goes on there is none. */
export type Verdict =
  | { kind: 'completed'; output: Json; facts?: JsonObject }
  | { kind: 'failed'; error: SagaError }
  /** The saga stopped before another attempt began. */
  | { kind: 'stopped' }
  | { kind: 'asked'; question: string };

export function partsOf(saga: Saga, { seq, undo }: Effort): { row: StoredRow; act: Act; work: Work } {
  const row = rowAt(saga, seq);
  const step = stepAt(saga, row);
  return undo && row.undo && step.undo ? { row, act: row.undo, work: step.undo } : { row, act: row, work: step };
}

export function startEffort(saga: Saga, row: StoredRow, undo: boolean): Verdict | undefined {
  const effort: Effort = { seq: row.seq, undo, since: saga.now, spentMs: 0, failures: 0, crashes: 0 };
  saga.state.efforts[row.seq] = effort;
  saga.state.busy += 1;
  const { act, work } = partsOf(saga, effort);
  act.startedAt ??= saga.now;
  if (work.action.kind !== 'sleep') return proceed(saga, effort);
  act.attempts = 1;
  wait(saga, effort, work.action.seconds * 1000);
  return undefined;
}

export function endEffort(saga: Saga, seq: number): void {
  const effort = saga.state.efforts[seq];
  if (!effort) return;
  recall(saga, effort);
  endConversation(saga, effort);
  delete saga.state.efforts[seq];
  saga.state.busy -= 1;
}

/** The effort's task is no longer out. */
export function recall({ state }: Saga, effort: Effort): void {
  effort.ticket = undefined;
  if (state.overdue.length > 0) state.overdue = state.overdue.filter((seq) => seq !== effort.seq);
}

/** Sends the next attempt, or the next move of this one. */
export function proceed(saga: Saga, effort: Effort): Verdict | undefined {
  const { row, act, work } = partsOf(saga, effort);
  if (work.action.kind === 'sleep') return { kind: 'completed', output: {} };
  if (!effort.conversation) {
    act.attempts = (act.attempts ?? 0) + 1;
    effort.spentMs = 0;
    if (work.action.kind === 'reason') startConversation(saga, effort, act.call?.prompt ?? '');
  }
  if (effort.conversation) {
    const error = (effort.undo ? undefined : overBudget(saga, row, effort.conversation.next)) ?? overLength(saga);
    if (error) return { kind: 'failed', error };
  }
  effort.ticket = saga.state.serial++;
  effort.since = saga.now;
  send(saga, effort, effort.ticket);
  return undefined;
}

/** The seconds that the row's own budget allows, if they run out before its time-out does. */
export function wallLimit(saga: Saga, effort: Effort): number | undefined {
  const { budget, timeoutSeconds } = stepAt(saga, rowAt(saga, effort.seq));
  return !effort.undo && budget?.wallSeconds !== undefined && budget.wallSeconds <= timeoutSeconds
    ? budget.wallSeconds
    : undefined;
}

export function send(saga: Saga, effort: Effort, ticket: number): void {
  const { plan, state } = saga;
  const { row, act, work } = partsOf(saga, effort);
  const { undo } = effort;
  const step = stepAt(saga, row);
  const call = act.call ?? { arguments: {} };
  const priced = !undo && (step.budget?.costUsd ?? plan.budget?.costUsd) !== undefined;
  saga.commands.push({
    type: 'run',
    ticket,
    taskQueue: work.taskQueue,
    repeatable: undo ? work.action.kind !== 'activity' : step.onCrash === 'retry',
    anywhere: effort.anywhere ?? false,
    task: {
      sagaId: state.id,
      row: idAt(saga, row),
      seq: row.seq,
      undo: undo || undefined,
      attempt: act.attempts ?? 1,
      key: keyOf(saga, row, undo),
      timeoutMs: Math.max(1, (wallLimit(saga, effort) ?? work.timeoutSeconds) * 1000 - effort.spentMs),
      job: jobOf(plan, work.action, call, { entries: effort.conversation?.entries.length ?? 0, priced }),
      outputSchema: undo ? undefined : step.outputSchema,
      env: call.env,
      workdir: call.workdir,
    },
  });
}

export function wait(saga: Saga, { seq }: Effort, ms: number): void {
  setTimer(saga, { kind: 'effort', seq, at: saga.now + ms });
}
