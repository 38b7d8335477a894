import {
  FORMAT,
  isoTime,
  outlineOf,
  type EnvPart,
  type Gate,
  type LoopState,
  type Position,
  type SagaRecord,
  type SagaState,
  type SagaStatus,
} from '../plan';
import { rulesOf, summariseGate } from './gates';
import { openLanes, unbegunRows } from './lanes';
import { isOwed } from './marks';
import { byUndoOrder } from './recovery';
import { idAt, nodeAt, progressAt, rowAt, type Saga } from './saga';
import { listOf, loopView } from './scope';
import type { OpenGate } from './state';
import { stuckRows } from './undo';

const MAX_REMAINING = 100;

export function statusOf(saga: Saga): SagaStatus {
  const { state, plan } = saga;
  if (stuckRows(saga).length > 0) return 'COMPENSATION_FAILED';
  switch (state.phase) {
    case 'running':
    case 'rewinding':
      return state.gates.length > 0 ? 'AWAITING_HUMAN' : 'RUNNING';
    case 'stopping':
      return plan.onFailure === 'pause' && !state.cancelled ? 'RUNNING' : 'COMPENSATING';
    case 'paused':
      return 'PAUSED';
    case 'undoing':
      return 'COMPENSATING';
    case 'ended':
      if (!state.error) return 'COMPLETED';
      return state.compensated ? 'COMPENSATED' : 'FAILED';
  }
}

function showEnv(env: Record<string, EnvPart[]>): Record<string, string> {
  const show = (part: EnvPart): string => (typeof part === 'string' ? part : `\${${part.env}}`);
  return Object.fromEntries(Object.entries(env).map(([name, parts]) => [name, parts.map(show).join('')]));
}

function showGate(saga: Saga, gate: OpenGate): Gate {
  const row = gate.seq === undefined ? undefined : rowAt(saga, gate.seq);
  const { loop } = nodeAt(saga, gate.node);
  const items = !row && loop?.mode === 'foreach' ? { items: listOf(saga, gate.node, loop) ?? null } : null;
  const { call } = row ?? {};
  return {
    ...summariseGate(saga, gate),
    min_approvals: rulesOf(saga, gate).minApprovals,
    approvals: [...gate.approvals],
    arguments: call?.arguments ?? items,
    script: call?.script ?? null,
    prompt: call?.prompt ?? null,
    env: call?.env ? showEnv(call.env) : null,
    workdir: call?.workdir ?? null,
    output: row?.output ?? null,
    answer: gate.answer ?? null,
  };
}

function remainingUndo(saga: Saga): Pick<SagaState, 'remaining_undo' | 'remaining_undo_count'> {
  const { state } = saga;
  const owed: Position[] = [];
  if (state.error) {
    state.nodes.forEach(({ marks }, node) =>
      marks.forEach((lane, index) => {
        for (let step = 0; step < lane.length; step++) if (isOwed(lane[step])) owed.push({ node, index, step });
      }),
    );
  }
  const all = [...state.doomed.toReversed().map((seq) => rowAt(saga, seq)), ...byUndoOrder(saga, owed)];
  return {
    remaining_undo: all.slice(0, MAX_REMAINING).map((row) => idAt(saga, row)),
    remaining_undo_count: all.length,
  };
}

function eachLoop<T>(saga: Saga, show: (node: number) => T): Record<string, T> {
  return Object.fromEntries(saga.plan.nodes.flatMap(({ id, loop }, node) => (loop ? [[id, show(node)]] : [])));
}

export function stateOf(saga: Saga): SagaState {
  const { plan, state } = saga;
  return {
    id: state.id,
    blueprint: plan.name,
    version: plan.version,
    status: statusOf(saga),
    error: state.error ?? null,
    started_by: state.startedBy,
    started_at: new Date(state.startedAt).toISOString(),
    ended_at: isoTime(state.endedAt),
    gates: state.gates.map((gate) => showGate(saga, gate)),
    refused: state.refused,
    loops: eachLoop(saga, (node): LoopState => {
      const { usage = null, decisions = [] } = progressAt(saga, node);
      return { ...loopView(saga, node), usage, decisions };
    }),
    usage: state.usage ?? null,
    stuck: stuckRows(saga).map(({ row, cause }) => ({ row: idAt(saga, row), cause })),
    ...remainingUndo(saga),
    recoveries: state.recoveries,
    row_count: state.nextSeq,
    revision: state.revision,
  };
}

/** The saga with its unsealed rows, in no order. Its driver knows where the pages are. */
export function recordOf(saga: Saga): Omit<SagaRecord, 'pages'> {
  const { plan, state } = saga;
  const unbegun = openLanes(saga).flatMap(({ node, index }) => unbegunRows(saga, node, index));
  return {
    format: FORMAT,
    state: stateOf(saga),
    outline: outlineOf(plan),
    input: state.input,
    rows: [...Object.values(state.rows), ...unbegun],
    starts: eachLoop(saga, (node) => progressAt(saga, node).starts.slice(0, loopView(saga, node).iteration)),
  };
}
