import { renderTemplate, selectPath } from '../expr';
import type { Scope } from '../expr/scope';
import {
  byteSize,
  clip,
  LIMITS,
  messageOf,
  sagaError,
  type Condition,
  type Json,
  type JsonObject,
  type OutputGate,
  type SagaError,
  type StoredRow,
} from '../plan';
import { overBudget } from './budget';
import { resolveCall } from './call';
import { endEffort, matchingGate, startEffort, type Verdict } from './effort';
import { openRowGate } from './gates';
import { weigh } from './ledger';
import { progressAt, stepAt, type Saga } from './saga';
import { ownScope, rowScope } from './scope';
import { cutShort, fail, pass } from './settle';

const MAX_QUESTION_LENGTH = 10_000;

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
  if (row.node < saga.state.skipTo) return pass(saga, row, 'SKIPPED');
  if (!row.call) {
    const scope = rowScope(saga, row);
    const wanted = !step.when || readWhen(saga, step.when, scope);
    if (wanted === false) return pass(saga, row, 'SKIPPED');
    if (wanted !== true) return fail(saga, row, wanted);
    const resolved = resolveCall(saga, step, scope, row);
    if ('error' in resolved) return fail(saga, row, resolved.error);
    row.call = resolved.call;
    weigh(saga, row, row.call, resolved.bytes);
    const denial = step.action.kind === 'reason' ? undefined : checkPolicy(saga, row);
    if (denial) return fail(saga, row, denial);
  }
  if (step.approval && !row.approved) openRowGate(saga, row, 'approval');
  else launchRow(saga, row);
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
  delete row.unknown;
  delete row.error;
  const harmless =
    action.kind === 'reason' ||
    action.kind === 'sleep' ||
    (action.kind === 'handler' && saga.state.readOnly.includes(action.name));
  if (!harmless) row.effect = true;
  row.ran = true;
  row.facts = toolFacts;
  const refusal =
    setOutput(saga, row, output) ??
    (action.kind === 'reason' ? (overBudget(saga, row) ?? checkPolicy(saga, row)) : undefined);
  if (refusal) fail(saga, row, refusal);
  else if (review) openRowGate(saga, row, 'review');
  else acceptOutput(saga, row);
}

/** The facts that a step's `facts` map reads from an output, if it has one. It throws if a path costs too much. */
export function factsOf(saga: Saga, row: StoredRow, output: Json): Json | undefined {
  const { facts } = stepAt(saga, row);
  if (!facts) return row.facts;
  return Object.fromEntries(Object.entries(facts).map(([name, path]) => [name, selectPath(path, output)]));
}

export function setOutput(saga: Saga, row: StoredRow, output: Json): SagaError | undefined {
  weigh(saga, row, output, byteSize(output) - byteSize(row.output));
  row.output = output;
  try {
    const facts = factsOf(saga, row, output);
    const bytes = byteSize(facts);
    if (bytes > LIMITS.valueBytes) return sagaError('PAYLOAD_TOO_LARGE', 'the facts are over the limit of 1 MiB');
    row.facts = facts;
    weigh(saga, row, facts, bytes);
    return undefined;
  } catch (thrown) {
    return sagaError('EVALUATION_FAILED', `facts: ${messageOf(thrown)}`);
  }
}

export function gateMessage(gate: OutputGate, scope: Scope): string {
  const plain = `${gate.field} is ${JSON.stringify(gate.equals)}`;
  try {
    return gate.message === undefined ? plain : clip(renderTemplate(gate.message, scope), MAX_QUESTION_LENGTH);
  } catch (thrown) {
    return `${plain} (the gate's message could not be rendered: ${messageOf(thrown)})`;
  }
}

export function jump(saga: Saga, from: number, to: number): void {
  progressAt(saga, from).jump = to;
  saga.state.skipTo = to;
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
