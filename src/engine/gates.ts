import { isoTime, type Approval, type GateKind, type GateSummary, type StoredRow } from '../plan';
import { clearTimers, idAt, nodeAt, rowAt, setTimer, stepAt, type Saga } from './saga';
import type { OpenGate } from './state';

const ANYONE: Approval = { minApprovals: 1 };

export function rulesOf(saga: Saga, { kind, node, seq }: Pick<OpenGate, 'kind' | 'node' | 'seq'>): Approval {
  if (seq === undefined) return nodeAt(saga, node).loop?.approval ?? ANYONE;
  const step = stepAt(saga, rowAt(saga, seq));
  return (kind === 'approval' ? step.approval : kind === 'review' ? step.review : step.answerers) ?? ANYONE;
}

export function openRowGate(saga: Saga, row: StoredRow, kind: GateKind, message?: string): void {
  row.status = 'AWAITING_HUMAN';
  openGate(saga, { kind, row: idAt(saga, row), node: row.node, seq: row.seq, message });
}

export function openGate(
  saga: Saga,
  given: Omit<OpenGate, 'id' | 'serial' | 'openedAt' | 'approvals' | 'first'>,
): OpenGate {
  const { state, now } = saga;
  const { timeoutSeconds } = rulesOf(saga, given);
  const first = !Object.hasOwn(state.gated, given.row);
  const gate: OpenGate = {
    expiresAt: timeoutSeconds === undefined ? undefined : now + timeoutSeconds * 1000,
    ...given,
    id: `${state.traceId.slice(-6)}-${state.serial}`,
    serial: state.serial++,
    openedAt: now,
    approvals: [],
    first,
  };
  state.gated[gate.row] = true;
  state.gates.push(gate);
  if (gate.expiresAt !== undefined) setTimer(saga, { kind: 'gate', id: gate.id, at: gate.expiresAt });
  return gate;
}

export function closeGate(saga: Saga, gate: OpenGate): void {
  const { state } = saga;
  state.gates = state.gates.filter((open) => open !== gate);
  if (gate.expiresAt !== undefined) clearTimers(saga, (timer) => timer.kind === 'gate' && timer.id === gate.id);
}

export function summariseGate(saga: Saga, gate: OpenGate): GateSummary {
  return {
    row: gate.row,
    gate_id: gate.id,
    kind: gate.kind,
    message: gate.message ?? null,
    approvers: rulesOf(saga, gate).approvers ?? null,
    opened_at: new Date(gate.openedAt).toISOString(),
    expires_at: isoTime(gate.expiresAt),
  };
}
