import type { Scope } from '../expr';
import {
  byteSize,
  clip,
  messageOf,
  sagaError,
  type Call,
  type Condition,
  type Json,
  type JsonObject,
  type SagaError,
  type StoredRow,
} from '../plan';
import { overBudget } from './budget';
import { isSameCall, resolveCall } from './call';
import { endEffort, startEffort, type Verdict } from './effort';
import { openRowGate } from './gates';
import { weigh } from './ledger';
import { gateMessage, jump, matchingGate, MAX_QUESTION_LENGTH, readOutput, setOutput } from './output';
import { idAt, isHarmless, progressAt, stepAt, type Saga } from './saga';
import { ownScope, rowScope } from './scope';
import { cutShort, fail, pass } from './settle';

/** A condition that throws is never read as false. */
export function readWhen(saga: Saga, when: Condition, scope: Scope): boolean | SagaError {
  try {
    return saga.evaluator.test(when, scope, 'when');
  } catch (thrown) {
    return sagaError('WHEN_EVALUATION_FAILED', `when: ${messageOf(thrown)}`);
  }
}

export function beginRow(saga: Saga, row: StoredRow): void {
  const step = stepAt(saga, row);
  const approvedCall = inherit(saga, row);
  if (row.node < saga.state.skipTo) return pass(saga, row, 'SKIPPED');
  // A row that a resume has brought back runs what it ran before.
  if (!row.call) {
    const scope = rowScope(saga, row);
    const wanted = !step.when || readWhen(saga, step.when, scope);
    if (wanted === false) return pass(saga, row, 'SKIPPED');
    if (wanted !== true) return fail(saga, row, wanted);
    const resolved = resolveCall(saga, step, scope, row);
    if ('error' in resolved) return fail(saga, row, resolved.error);
    row.call = resolved.call;
    weigh(saga, row, resolved.bytes);
    if (approvedCall && isSameCall(approvedCall, row.call)) row.approved = true;
  }
  const denial = step.action.kind === 'reason' ? undefined : checkPolicy(saga, row);
  if (denial) fail(saga, row, denial);
  else if (step.approval && !row.approved) openRowGate(saga, row, 'approval');
  else launchRow(saga, row);
}

/** Takes over what the row before it in this place left, and gives the call that was approved there. */
function inherit(saga: Saga, row: StoredRow): Call | undefined {
  const { legacies } = progressAt(saga, row.node);
  if (!legacies) return undefined;
  const id = idAt(saga, row);
  const legacy = Object.hasOwn(legacies, id) ? legacies[id] : undefined;
  if (!legacy) return undefined;
  delete legacies[id];
  const { answer, guidance, keySeq } = legacy;
  Object.assign(row, { answer, guidance }, keySeq !== undefined && { keySeq, effect: true, unknown: true });
  weigh(saga, row, byteSize([answer, guidance]));
  return legacy.approvedCall;
}

export function launchRow(saga: Saga, row: StoredRow): void {
  row.status = 'RUNNING';
  concludeRow(saga, row, startEffort(saga, row, false));
}

/** A policy that throws denies. */
export function checkPolicy(saga: Saga, row: StoredRow): SagaError | undefined {
  const { policy, action } = stepAt(saga, row);
  if (policy === undefined) return undefined;
  const before = action.kind !== 'reason';
  const scope = before ? { ...rowScope(saga, row), arguments: row.call?.arguments } : ownScope(saga, row);
  scope.policy = {
    phase: before ? 'before_commit' : 'after_reason',
    worker: ('worker' in action && action.worker && saga.plan.workers?.[action.worker]?.name) || '',
    tool: 'tool' in action ? action.tool : 'name' in action ? action.name : '',
  };
  try {
    if (saga.evaluator.test({ cel: policy }, scope, 'policy')) return undefined;
    return sagaError('POLICY_DENIED', `the policy does not allow it: ${clip(policy, 300)}`);
  } catch (thrown) {
    return sagaError('POLICY_DENIED', `the policy could not be evaluated: ${messageOf(thrown)}`);
  }
}

export function concludeRow(saga: Saga, row: StoredRow, verdict: Verdict | undefined): void {
  switch (verdict?.kind) {
    case undefined:
      return;
    case 'failed':
      return fail(saga, row, verdict.error);
    case 'stopped':
      return cutShort(saga, row);
    case 'asked':
      return openRowGate(saga, row, 'question', clip(verdict.question, MAX_QUESTION_LENGTH));
    case 'completed':
      return receiveOutput(saga, row, verdict.output, verdict.facts);
  }
}

function receiveOutput(saga: Saga, row: StoredRow, output: Json, toolFacts?: JsonObject): void {
  const { action, review } = stepAt(saga, row);
  endEffort(saga, row.seq);
  row.unknown = undefined;
  row.error = undefined;
  if (isHarmless(saga, action)) row.effect = undefined;
  // Each move of a conversation has said whether it wrote.
  else if (action.kind !== 'reason') row.effect = true;
  row.ran = true;
  const read = readOutput(saga, row, output, toolFacts);
  setOutput(saga, row, output, read.facts);
  const refusal =
    read.error ?? (action.kind === 'reason' ? (overBudget(saga, row) ?? checkPolicy(saga, row)) : undefined);
  if (refusal) fail(saga, row, refusal);
  else if (review) openRowGate(saga, row, 'review');
  else acceptOutput(saga, row);
}

/** The last word on an output: the step's `gates`. */
export function acceptOutput(saga: Saga, row: StoredRow): void {
  const gate = matchingGate(stepAt(saga, row).gates, row.output ?? null);
  if (gate?.action === 'skip_to') jump(saga, row.node, gate.node);
  if (!gate || gate.action === 'skip_to') return pass(saga, row, 'COMPLETED');
  const message = gateMessage(gate, ownScope(saga, row));
  if (gate.action === 'fail') fail(saga, row, sagaError('GATE_FAILED', message));
  else openRowGate(saga, row, 'input', message);
}
