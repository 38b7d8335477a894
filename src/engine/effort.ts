import { fieldAt, jsonEquals } from '../expr';
import {
  byteSize,
  clip,
  isObject,
  LIMITS,
  sagaError,
  type Act,
  type Entry,
  type Json,
  type JsonObject,
  type Outcome,
  type OutputGate,
  type SagaError,
  type Spending,
  type StoredRow,
  type Work,
} from '../plan';
import { overBudget, spend } from './budget';
import { jobOf } from './call';
import { weigh } from './ledger';
import { idAt, keyOf, rowAt, setTimer, stepAt, type Saga } from './saga';
import type { Effort } from './state';

/** How an effort has ended, or paused. While it goes on there is none. */
export type Verdict =
  | { kind: 'completed'; output: Json; facts?: JsonObject }
  | { kind: 'failed'; error: SagaError }
  /** The saga stopped before another attempt began. */
  | { kind: 'stopped' }
  | { kind: 'asked'; question: string };

/** Work that takes its worker down each time must not run for ever. */
const MAX_CRASHES = 10;
const MAX_BACKOFF_MS = 3_600_000;
const LACKING_WAIT_MS = 2000;
const MAX_TOOL_CALLS_KEPT = 200;

function partsOf(saga: Saga, { seq, undo }: Effort): { row: StoredRow; act: Act; work: Work } {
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
function recall({ state }: Saga, effort: Effort): void {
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
    if (work.action.kind === 'reason') {
      effort.conversation = { entries: [], bytes: 0, next: 'model' };
      converse(saga, effort, [{ role: 'prompt', text: act.call?.prompt ?? '' }]);
    }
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

function overLength({ state }: Saga): SagaError | undefined {
  if (state.bytes.conversations <= LIMITS.conversationBytes) return undefined;
  return sagaError('PAYLOAD_TOO_LARGE', 'the conversations that are open have passed 12 MiB together');
}

/** The seconds that the row's own budget allows, if they run out before its time-out does. */
function wallLimit(saga: Saga, effort: Effort): number | undefined {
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

function wait(saga: Saga, { seq }: Effort, ms: number): void {
  setTimer(saga, { kind: 'effort', seq, at: saga.now + ms });
}

export function converse(saga: Saga, { conversation }: Effort, entries: Entry[]): void {
  if (!conversation) return;
  const bytes = byteSize(entries);
  conversation.entries.push(...entries);
  conversation.bytes += bytes;
  saga.state.bytes.conversations += bytes;
}

function endConversation(saga: Saga, effort: Effort): void {
  saga.state.bytes.conversations -= effort.conversation?.bytes ?? 0;
  delete effort.conversation;
}

function absorb(saga: Saga, effort: Effort, { entries = [], usage, wrote }: Spending): void {
  const { row, act } = partsOf(saga, effort);
  if (usage) spend(saga, row, act, usage);
  if (wrote && !effort.undo) row.effect = true;
  converse(saga, effort, entries);
  for (const entry of entries) {
    if (entry.role !== 'tool' || (act.toolCalls ??= []).length >= MAX_TOOL_CALLS_KEPT) continue;
    const text = JSON.stringify(entry.arguments);
    const shown = text.length > LIMITS.messageLength ? clip(text, LIMITS.messageLength) : entry.arguments;
    const call = { name: entry.name, arguments: shown, result: clip(entry.result, 1000), failed: entry.failed };
    act.toolCalls.push(call);
    weigh(saga, row, call);
  }
}

export function matchingGate(gates: OutputGate[] | undefined, output: Json): OutputGate | undefined {
  return gates?.find(({ field, equals }) => jsonEquals(fieldAt(output, field), equals));
}

/** A script's non-zero exit is its own report of failure, unless the blueprint routes on it. */
function judgeExit(saga: Saga, effort: Effort, outcome: Outcome): Outcome {
  if (outcome.kind !== 'completed' || !isObject(outcome.output) || outcome.output.ok !== false) return outcome;
  const { row, work } = partsOf(saga, effort);
  const { output } = outcome;
  const step = stepAt(saga, row);
  if (work.action.kind !== 'shell') return outcome;
  if (!effort.undo && (step.toleratesExit || matchingGate(step.gates, output))) return outcome;
  const said = typeof output.stderr === 'string' ? output.stderr.trim().slice(-500) : '';
  const message = `the script exited with ${JSON.stringify(output.exitCode ?? null)}${said && `: ${said}`}`;
  return { kind: 'failed', effect: 'none', error: sagaError('STEP_FAILED', message), output };
}

export function receiveOutcome(saga: Saga, effort: Effort, given: Outcome): Verdict | undefined {
  const outcome = judgeExit(saga, effort, given);
  const { row, act, work } = partsOf(saga, effort);
  const going = effort.undo || saga.state.phase === 'running';
  recall(saga, effort);
  effort.anywhere = outcome.kind === 'lost' || outcome.kind === 'unstarted';
  if (outcome.kind !== 'unstarted') delete effort.lackingSince;
  if (outcome.kind !== 'lost' && outcome.kind !== 'unstarted') {
    effort.spentMs += saga.now - effort.since;
    absorb(saga, effort, outcome);
  }

  switch (outcome.kind) {
    case 'completed':
      return outcome;
    case 'asked':
      if (effort.conversation) effort.conversation.next = 'model';
      return going ? outcome : { kind: 'stopped' };
    case 'moved':
      if (effort.conversation) effort.conversation.next = outcome.next;
      return effort.undo || !saga.state.interrupted ? proceed(saga, effort) : { kind: 'stopped' };
    case 'failed':
      return failAttempt(saga, effort, outcome, going);
    case 'lost': {
      if (!effort.undo) Object.assign(row, { effect: true, unknown: true });
      if (outcome.cause === 'crash') effort.crashes += 1;
      const repeat = effort.undo || stepAt(saga, row).onCrash === 'retry';
      if (going && repeat && effort.crashes < MAX_CRASHES) return proceed(saga, effort);
      const often = effort.crashes > 1 ? ` ${effort.crashes} times` : '';
      return { kind: 'failed', error: sagaError('STEP_FAILED', `its worker went away while it ran${often}`) };
    }
    case 'unstarted':
      if (!effort.conversation) act.attempts = (act.attempts ?? 1) - 1;
      if (!going) return { kind: 'stopped' };
      // In a rolling deploy, a worker that has it may be moments away.
      act.error = sagaError('STEP_FAILED', `no worker has ${outcome.lacking ?? 'taken it'}`);
      effort.lackingSince ??= saga.now;
      if (saga.now - effort.lackingSince >= work.timeoutSeconds * 1000) return { kind: 'failed', error: act.error };
      wait(saga, effort, LACKING_WAIT_MS);
      return undefined;
  }
}

function failAttempt(
  saga: Saga,
  effort: Effort,
  outcome: Outcome & { kind: 'failed' },
  going: boolean,
): Verdict | undefined {
  const { row, act, work } = partsOf(saga, effort);
  const wall = outcome.error.code === 'STEP_TIMED_OUT' ? wallLimit(saga, effort) : undefined;
  const error =
    wall === undefined ? outcome.error : sagaError('BUDGET_EXCEEDED', `the step's budget of ${wall} seconds is spent`);
  // A late result says more about an effect than the report of a later attempt that had none.
  if (outcome.output !== undefined && (act.output === undefined || !row.effect || outcome.effect !== 'none')) {
    if (act.output !== undefined) weigh(saga, row, undefined, -byteSize(act.output));
    act.output = outcome.output;
    weigh(saga, row, act.output);
  }
  if (!effort.undo && outcome.effect !== 'none') {
    row.effect = true;
    row.unknown = outcome.effect === 'unknown';
  }
  effort.failures += 1;
  const final = outcome.effect === 'refused' || error.code === 'BUDGET_EXCEEDED' || effort.failures >= work.attempts;
  if (final || !going) return { kind: 'failed', error };
  act.error = error;
  endConversation(saga, effort);
  const backoff = Math.min(work.backoffSeconds * 1000 * 2 ** Math.min(effort.failures - 1, 30), MAX_BACKOFF_MS);
  if (backoff === 0) return proceed(saga, effort);
  wait(saga, effort, backoff);
  return undefined;
}
