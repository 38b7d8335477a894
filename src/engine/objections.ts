import type { GateKind, Json, SignalPayload } from '../plan';
import { rulesOf } from './gates';
import { readOutput } from './output';
import { rowAt, stepAt, type Saga } from './saga';
import type { OpenGate } from './state';
import { checkPolicy } from './step';

export type GateSignal = 'approve' | 'reject' | 'answer' | 'revise';

/** A decision, set against the gate that it names. */
export interface Ballot {
  name: GateSignal;
  request: SignalPayload;
  gate: OpenGate;
  /** Set if it gives an output, or an answer, other than the one that the gate shows. */
  edit?: Json;
  answer?: string;
  /** How the edit breaks the step's schema. */
  outputProblem?: string;
}

const TAKES: Record<GateKind, GateSignal[]> = {
  approval: ['approve', 'reject'],
  review: ['approve', 'reject', 'revise'],
  question: ['answer', 'reject'],
  input: ['answer', 'reject'],
};

/** Why a decision does not count, if it does not. */
export function objectionTo(saga: Saga, ballot: Ballot): string | undefined {
  return (
    gateProblem(ballot) ??
    personProblem(saga, ballot) ??
    repeatProblem(saga, ballot) ??
    editProblem(saga, ballot) ??
    reviseProblem(saga, ballot)
  );
}

function sameName(a: string, b: string): boolean {
  return a.trim().normalize().toLowerCase() === b.trim().normalize().toLowerCase();
}

function gateProblem({ name, gate, request: { gate_id } }: Ballot): string | undefined {
  if (gate_id === undefined && !gate.first) {
    return `${gate.row} has been gated before, so a decision must carry the gate_id of what it decides on`;
  }
  if (gate_id !== undefined && gate_id !== gate.id) {
    return `gate ${gate_id} is closed; ${gate.row} now waits at gate ${gate.id}, which may show something else`;
  }
  const takes = gate.answer === undefined ? TAKES[gate.kind] : ['approve', ...TAKES[gate.kind]];
  return takes.includes(name) ? undefined : `the gate at ${gate.row} takes ${takes.join(' or ')}, not ${name}`;
}

function personProblem(saga: Saga, { gate, request: { actor, roles = [] } }: Ballot): string | undefined {
  const { approvers, preventSelfApproval } = rulesOf(saga, gate);
  const matches = (approver: string): boolean => {
    const role = /^\s*role:(.*)$/is.exec(approver)?.[1];
    return role === undefined ? sameName(approver, actor) : roles.some((held) => sameName(held, role));
  };
  if (approvers && !approvers.some(matches)) {
    return `${actor} may not decide at ${gate.row}; those who may: ${approvers.join(', ')}`;
  }
  if (preventSelfApproval && sameName(actor, saga.state.startedBy ?? '')) {
    return `${actor} started this saga, and ${gate.row} prevents self-approval`;
  }
  return undefined;
}

function repeatProblem(saga: Saga, { name, gate, edit, answer, request: { actor } }: Ballot): string | undefined {
  const assents = (name === 'approve' || name === 'answer') && edit === undefined && answer === undefined;
  if (!assents || !gate.approvals.some((other) => sameName(other, actor))) return undefined;
  return `${actor} has approved already, and the gate needs ${rulesOf(saga, gate).minApprovals} different people`;
}

function editProblem(saga: Saga, { gate, edit, outputProblem }: Ballot): string | undefined {
  if (edit === undefined) return undefined;
  if (gate.kind !== 'review' || gate.seq === undefined) {
    return `only a review can edit the output, and ${gate.row} is not at one`;
  }
  if (outputProblem !== undefined) return `the edited output breaks the schema: ${outputProblem}`;
  const row = rowAt(saga, gate.seq);
  const { facts, error } = readOutput(saga, row, edit, row.facts);
  const refusal = error ?? checkPolicy(saga, { ...row, output: edit, facts });
  return refusal && `the edited output is refused: ${refusal.message}`;
}

function reviseProblem(saga: Saga, { name, gate }: Ballot): string | undefined {
  if (name !== 'revise' || gate.seq === undefined) return undefined;
  const row = rowAt(saga, gate.seq);
  const allowed = stepAt(saga, row).review?.revisions ?? 0;
  if ((row.guidance?.length ?? 0) < allowed) return undefined;
  return `hitl_max_retries allows ${allowed} revisions, and they are used; approve, edit or reject`;
}
