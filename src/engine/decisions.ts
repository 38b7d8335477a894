import { jsonEquals } from '../expr';
import {
  byteSize,
  clip,
  isObject,
  itemAt,
  sagaError,
  type Decision,
  type GateKind,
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
import { readOutput, setOutput } from './output';
import { decisionOf, peek } from './requests';
import { redoRow } from './rewind';
import { progressAt, rowAt, stepAt, type Saga } from './saga';
import { fail } from './settle';
import type { OpenGate } from './state';
import { acceptOutput, checkPolicy, concludeRow, launchRow } from './step';

export type GateSignal = 'approve' | 'reject' | 'answer' | 'revise';

const TAKES: Record<GateKind, GateSignal[]> = {
  approval: ['approve', 'reject'],
  review: ['approve', 'reject', 'revise'],
  question: ['answer', 'reject'],
  input: ['answer', 'reject'],
};

const sameName = (a: string, b: string): boolean =>
  a.trim().normalize().toLowerCase() === b.trim().normalize().toLowerCase();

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
  let gate = gates.find(({ row }) => row === request.row);
  if (!gate) {
    const open = gates.slice(0, 20).map(({ row }) => row);
    return `no gate is open at "${request.row ?? ''}"; ${open.length > 0 ? `open: ${open.join(', ')}` : 'none is open'}`;
  }
  const row = gate.seq === undefined ? undefined : rowAt(saga, gate.seq);
  const edit = name === 'approve' && !jsonEquals(request.output, row?.output ?? null) ? request.output : undefined;
  const answer = name === 'answer' && request.text !== gate.answer ? request.text : undefined;
  const cause =
    gateProblem(gate, name, request) ??
    personProblem(saga, gate, request) ??
    (edit === undefined ? undefined : editProblem(saga, gate, edit, outputProblem)) ??
    (name === 'revise' && row ? reviseProblem(saga, row) : undefined);
  if (cause !== undefined) return cause;
  const repeats = name !== 'reject' && name !== 'revise' && edit === undefined && answer === undefined;
  if (repeats && gate.approvals.some((actor) => sameName(actor, request.actor))) {
    return `${request.actor} has approved already, and the gate needs ${rulesOf(saga, gate).minApprovals} different people`;
  }

  const decision = {
    ...decisionOf(name, request, saga.now),
    gate_id: gate.id,
    ...(edit !== undefined && { edited: true }),
  };
  record(saga, gate.node, row, decision);
  if (name === 'reject') {
    const why = request.reason === undefined ? '' : `: ${request.reason}`;
    refuseAtGate(saga, gate, sagaError('REJECTED', `rejected by ${request.actor}${why}`));
  } else if (name === 'revise' && row) {
    closeGate(saga, gate);
    const previous = clip(JSON.stringify(row.output), 20_000);
    const note = `A reviewer sent this result back:\n${previous}\nTheir guidance:\n${request.guidance ?? ''}`;
    redoRow(saga, row, { answer: row.answer, guidance: [...(row.guidance ?? []), note] });
  } else {
    if (edit !== undefined && row) setOutput(saga, row, edit, readOutput(saga, row, edit, row.facts).facts);
    if (edit !== undefined || answer !== undefined) {
      // Those who approved before saw something else, and so may those who are about to.
      closeGate(saga, gate);
      gate = openGate(saga, { ...gate, answer });
    }
    gate.approvals.push(request.actor);
    if (gate.approvals.length >= rulesOf(saga, gate).minApprovals) passGate(saga, gate, row);
  }
  return undefined;
}

export function record(saga: Saga, node: number, row: StoredRow | undefined, decision: Decision): void {
  ((row ?? progressAt(saga, node)).decisions ??= []).push(decision);
  if (row) weigh(saga, row, byteSize(decision));
}

function gateProblem(gate: OpenGate, name: GateSignal, { gate_id }: SignalPayload): string | undefined {
  if (gate_id === undefined && !gate.first) {
    return `${gate.row} has been gated before, so a decision must carry the gate_id of what it decides on`;
  }
  if (gate_id !== undefined && gate_id !== gate.id) {
    return `gate ${gate_id} is closed; ${gate.row} now waits at gate ${gate.id}, which may show something else`;
  }
  const takes = gate.answer === undefined ? TAKES[gate.kind] : ['approve', ...TAKES[gate.kind]];
  return takes.includes(name) ? undefined : `the gate at ${gate.row} takes ${takes.join(' or ')}, not ${name}`;
}

function personProblem(saga: Saga, gate: OpenGate, { actor, roles = [] }: SignalPayload): string | undefined {
  const { approvers, preventSelfApproval } = rulesOf(saga, gate);
  const listed = approvers?.some((approver) => {
    const role = /^\s*role:(.*)$/is.exec(approver)?.[1];
    return role === undefined ? sameName(approver, actor) : roles.some((held) => sameName(held, role));
  });
  if (listed === false) return `${actor} may not decide at ${gate.row}; those who may: ${approvers?.join(', ') ?? ''}`;
  if (preventSelfApproval && sameName(actor, saga.state.startedBy ?? '')) {
    return `${actor} started this saga, and ${gate.row} prevents self-approval`;
  }
  return undefined;
}

function editProblem(saga: Saga, gate: OpenGate, output: Json, schemaProblem?: string): string | undefined {
  if (gate.kind !== 'review' || gate.seq === undefined)
    return `only a review can edit the output, and ${gate.row} is not at one`;
  if (schemaProblem !== undefined) return `the edited output breaks the schema: ${schemaProblem}`;
  const row = rowAt(saga, gate.seq);
  const { facts, error = checkPolicy(saga, { ...row, output, facts }) } = readOutput(saga, row, output, row.facts);
  return error && `the edited output is refused: ${error.message}`;
}

function reviseProblem(saga: Saga, row: StoredRow): string | undefined {
  const allowed = stepAt(saga, row).review?.revisions ?? 0;
  if ((row.guidance?.length ?? 0) < allowed) return undefined;
  return `hitl_max_retries allows ${allowed} revisions, and they are used; approve, edit or reject`;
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
