import { jsonEquals } from '../expr';
import {
  byteSize,
  clip,
  isObject,
  itemAt,
  sagaError,
  type Decision,
  type Json,
  type JsonObject,
  type SagaError,
  type SignalPayload,
  type StoredRow,
} from '../plan';
import { converse } from './conversation';
import { proceed } from './effort';
import { closeGate, openGate, rulesOf } from './gates';
import { weigh } from './ledger';
import { failLoop } from './loops';
import { objectionTo, type Ballot, type GateSignal } from './objections';
import { readOutput, setOutput } from './output';
import { decisionOf, peek } from './requests';
import { redoRow } from './rewind';
import { progressAt, rowAt, stepAt, type Saga } from './saga';
import { fail } from './settle';
import type { OpenGate } from './state';
import { acceptOutput, concludeRow, launchRow } from './step';

const MAX_GATES_NAMED = 20;
const MAX_OUTPUT_QUOTED = 20_000;

/** The schema that an `approve` payload's edited output must fit. The engine cannot check one, so its driver does. */
export function schemaForEdit(saga: Saga, payload: unknown): { schema: JsonObject; output: Json } | undefined {
  const output = isObject(payload) ? (payload.output ?? undefined) : undefined;
  const gate = saga.state.gates.find(({ row }) => row === peek(payload, 'row')?.trim());
  if (output === undefined || gate?.kind !== 'review' || gate.seq === undefined) return undefined;
  return { schema: stepAt(saga, rowAt(saga, gate.seq)).outputSchema ?? { type: 'object', minProperties: 1 }, output };
}

/** Applies a decision, or gives the cause of its refusal and changes nothing. */
export function decide(
  saga: Saga,
  name: GateSignal,
  request: SignalPayload,
  outputProblem?: string,
): string | undefined {
  const { gates } = saga.state;
  const gate = gates.find(({ row }) => row === request.row);
  if (!gate) {
    const open = gates.slice(0, MAX_GATES_NAMED).map(({ row }) => row);
    return `no gate is open at "${request.row ?? ''}"; ${open.length > 0 ? `open: ${open.join(', ')}` : 'none is open'}`;
  }
  const row = gate.seq === undefined ? undefined : rowAt(saga, gate.seq);
  const edit = name === 'approve' && !jsonEquals(request.output, row?.output ?? null) ? request.output : undefined;
  const answer = name === 'answer' && request.text !== gate.answer ? request.text : undefined;
  const ballot: Ballot = { name, request, gate, edit, answer, outputProblem };
  const cause = objectionTo(saga, ballot);
  if (cause !== undefined) return cause;

  const decision = { ...decisionOf(name, request, saga.now), gate_id: gate.id };
  record(saga, gate.node, row, edit === undefined ? decision : { ...decision, edited: true });
  if (name === 'reject') reject(saga, ballot);
  else if (name === 'revise' && row) revise(saga, ballot, row);
  else assent(saga, ballot, row);
  return undefined;
}

export function record(saga: Saga, node: number, row: StoredRow | undefined, decision: Decision): void {
  ((row ?? progressAt(saga, node)).decisions ??= []).push(decision);
  if (row) weigh(saga, row, byteSize(decision));
}

function reject(saga: Saga, { gate, request: { actor, reason } }: Ballot): void {
  refuseAtGate(saga, gate, sagaError('REJECTED', `rejected by ${actor}${reason === undefined ? '' : `: ${reason}`}`));
}

function revise(saga: Saga, { gate, request }: Ballot, row: StoredRow): void {
  closeGate(saga, gate);
  const previous = clip(JSON.stringify(row.output), MAX_OUTPUT_QUOTED);
  const note = `A reviewer sent this result back:\n${previous}\nTheir guidance:\n${request.guidance ?? ''}`;
  redoRow(saga, row, { answer: row.answer, guidance: [...(row.guidance ?? []), note] });
}

/** An edit or an answer counts as its author's approval of it. */
function assent(saga: Saga, { gate, edit, answer, request }: Ballot, row: StoredRow | undefined): void {
  if (edit !== undefined && row) setOutput(saga, row, edit, readOutput(saga, row, edit, row.facts).facts);
  if (edit !== undefined || answer !== undefined) {
    // Those who approved before saw something else, and so may those who are about to.
    closeGate(saga, gate);
    gate = openGate(saga, { ...gate, answer });
  }
  gate.approvals.push(request.actor);
  if (gate.approvals.length >= rulesOf(saga, gate).minApprovals) passGate(saga, gate, row);
}

export function refuseAtGate(saga: Saga, gate: OpenGate, error: SagaError): void {
  closeGate(saga, gate);
  if (gate.seq === undefined) failLoop(saga, gate.node, error.code, error.message);
  else fail(saga, rowAt(saga, gate.seq), error);
}

function passGate(saga: Saga, gate: OpenGate, row: StoredRow | undefined): void {
  closeGate(saga, gate);
  if (!row) {
    progressAt(saga, gate.node).approved = true;
    saga.state.agenda.push([gate.node]);
    return;
  }
  switch (gate.kind) {
    case 'approval':
      row.approved = true;
      return launchRow(saga, row);
    case 'review':
      return acceptOutput(saga, row);
    case 'input':
      return redoRow(saga, row, { answer: gate.answer, guidance: row.guidance });
    case 'question': {
      const effort = itemAt(saga.state.efforts, row.seq);
      row.status = 'RUNNING';
      converse(saga, effort, [{ role: 'answer', text: gate.answer ?? '' }]);
      return concludeRow(saga, row, proceed(saga, effort));
    }
  }
}
