import { byteSize, isObject, isTooDeep, MAX_DEPTH, sagaError, type Outcome, type Spending } from '../plan';
import { spend } from './budget';
import { converse, endConversation, recordToolCalls } from './conversation';
import { partsOf, proceed, recall, wait, wallLimit, type Verdict } from './effort';
import { weigh } from './ledger';
import { matchingGate } from './output';
import { stepAt, type Saga } from './saga';
import type { Effort } from './state';

/** Work that takes its worker down each time must not run for ever. */
const MAX_RERUNS = 10;
const MAX_BACKOFF_MS = 3_600_000;
const LACKING_WAIT_MS = 2000;

type Of<Kind> = Outcome & { kind: Kind };

/** Takes in how a task ended. The effort goes on with another, unless this gives a verdict. */
export function receiveOutcome(saga: Saga, effort: Effort, given: Outcome): Verdict | undefined {
  const outcome = judgeExit(saga, effort, judgeDepth(effort, given));
  recall(saga, effort);
  effort.anywhere = outcome.kind === 'lost' || outcome.kind === 'unstarted';
  if (outcome.kind === 'unstarted') return awaitWorker(saga, effort, outcome);
  effort.lackingSince = undefined;
  if (outcome.kind === 'lost') return runAgain(saga, effort, outcome);

  absorb(saga, effort, outcome);
  switch (outcome.kind) {
    case 'completed':
      return outcome;
    case 'failed':
      return failAttempt(saga, effort, outcome);
    case 'asked':
      if (effort.conversation) effort.conversation.next = 'model';
      return mayGoOn(saga, effort) ? outcome : { kind: 'stopped' };
    case 'moved':
      if (effort.conversation) effort.conversation.next = outcome.next;
      // A conversation is one running step, so it is left to settle unless it was told to stop.
      return effort.undo || !saga.state.interrupted ? proceed(saga, effort) : { kind: 'stopped' };
  }
}

function mayGoOn({ state }: Saga, { undo }: Effort): boolean {
  return undo || state.phase === 'running';
}

function judgeDepth({ undo }: Effort, outcome: Outcome): Outcome {
  if (outcome.kind === 'lost' || outcome.kind === 'unstarted') return outcome;
  if (!isTooDeep(outcome.entries) && !('output' in outcome && isTooDeep(outcome.output))) return outcome;
  const { usage } = outcome;
  // Nothing reads an undo's output, and to refuse it would repeat the undo.
  if (undo && outcome.kind === 'completed') return { kind: 'completed', output: null, usage };
  const error = sagaError('PAYLOAD_TOO_LARGE', `the output nests more than ${MAX_DEPTH} levels deep`);
  return { kind: 'failed', effect: 'refused', error, usage };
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

function absorb(saga: Saga, effort: Effort, { entries, usage, wrote }: Spending): void {
  const { row, act } = partsOf(saga, effort);
  effort.spentMs += saga.now - effort.since;
  if (usage) spend(saga, row, act, usage);
  if (wrote && !effort.undo) row.effect = true;
  if (!entries) return;
  converse(saga, effort, entries);
  recordToolCalls(saga, row, act, entries);
}

/** In a rolling deploy, a worker that has what the task needs may be moments away. */
function awaitWorker(saga: Saga, effort: Effort, { lacking = 'taken it' }: Of<'unstarted'>): Verdict | undefined {
  const { act, work } = partsOf(saga, effort);
  if (effort.conversation?.entries.length === 1) endConversation(saga, effort);
  if (!effort.conversation) act.attempts = (act.attempts ?? 1) - 1;
  if (!mayGoOn(saga, effort)) return { kind: 'stopped' };
  act.error = sagaError('STEP_FAILED', `no worker has ${lacking}`);
  effort.lackingSince ??= saga.now;
  if (saga.now - effort.lackingSince >= work.timeoutSeconds * 1000) return { kind: 'failed', error: act.error };
  wait(saga, effort, LACKING_WAIT_MS);
  return undefined;
}

function runAgain(saga: Saga, effort: Effort, { cause }: Of<'lost'>): Verdict | undefined {
  const { row } = partsOf(saga, effort);
  if (!effort.undo) Object.assign(row, { effect: true, unknown: true });
  if (cause === 'crash') effort.crashes += 1;
  const repeatable = effort.undo || stepAt(saga, row).onCrash === 'retry';
  if (repeatable && mayGoOn(saga, effort) && effort.crashes <= MAX_RERUNS) return proceed(saga, effort);
  const often = effort.crashes > 1 ? ` ${effort.crashes} times` : '';
  return { kind: 'failed', error: sagaError('STEP_FAILED', `its worker went away while it ran${often}`) };
}

function failAttempt(saga: Saga, effort: Effort, outcome: Of<'failed'>): Verdict | undefined {
  const { row, act, work } = partsOf(saga, effort);
  const { effect, output } = outcome;
  const wall = outcome.error.code === 'STEP_TIMED_OUT' ? wallLimit(saga, effort) : undefined;
  const error =
    wall === undefined ? outcome.error : sagaError('BUDGET_EXCEEDED', `the step's budget of ${wall} seconds is spent`);
  if (!effort.undo && effect !== 'none') Object.assign(row, { effect: true, unknown: effect === 'unknown' });
  effort.failures += 1;
  const spent = effect === 'refused' || error.code === 'BUDGET_EXCEEDED' || effort.failures >= work.attempts;
  const final = spent || !mayGoOn(saga, effort);
  // An undo must never take the report of an attempt that had no effect for the output of one that had.
  if (output !== undefined && (effect !== 'none' || (final && (effort.undo || !row.effect)))) {
    weigh(saga, row, byteSize(output) - byteSize(act.output));
    act.output = output;
  }
  if (final) return { kind: 'failed', error };

  act.error = error;
  endConversation(saga, effort);
  const backoff = Math.min(work.backoffSeconds * 1000 * 2 ** Math.min(effort.failures - 1, 30), MAX_BACKOFF_MS);
  if (backoff === 0) return proceed(saga, effort);
  wait(saga, effort, backoff);
  return undefined;
}
