import {
  FORMAT,
  isoTime,
  outlineOf,
  type EnvPart,
  type Gate,
  type LoopState,
  type SagaRecord,
  type SagaState,
  type SagaStatus,
} from '../plan';
import { markedRows } from './cuts';
import { rulesOf, summariseGate } from './gates';
import { openLanes, seqAt, unbegunRows } from './lanes';
import { isOwed } from './marks';
import { MAX_REMAINING } from './pages';
import { idAt, nodeAt, progressAt, rowAt, type Saga } from './saga';
import { listOf, loopView } from './scope';
import type { OpenGate } from './state';
import { pauses } from './stop';
import { stuckRows } from './undo';

export function statusOf(saga: Saga): SagaStatus {
  const { state } = saga;
  if (stuckRows(saga).length > 0) return 'COMPENSATION_FAILED';
  switch (state.phase) {
    case 'running':
    case 'rewinding':
      return state.gates.length > 0 ? 'AWAITING_HUMAN' : 'RUNNING';
    case 'stopping':
      return pauses(saga) ? 'RUNNING' : 'COMPENSATING';
    case 'paused':
      return 'PAUSED';
    case 'undoing':
      return 'COMPENSATING';
    case 'ended':
      if (!state.error) return 'COMPLETED';
      return state.compensated ? 'COMPENSATED' : 'FAILED';
  }
}

export function stuckOf(saga: Saga): SagaState['stuck'] {
  return stuckRows(saga).map(({ row, cause }) => ({ row: idAt(saga, row), cause }));
}

export function showEnv(env: Record<string, EnvPart[]>): Record<string, string> {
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

export function remainingUndo(saga: Saga): Pick<SagaState, 'remaining_undo' | 'remaining_undo_count'> {
  const { plan, state } = saga;
  const marked = state.error ? [...markedRows(saga, plan.nodes.keys())] : [];
  const owed = marked.filter(({ mark }) => isOwed(mark)).map((row) => ({ ...row, seq: seqAt(saga, row) }));
  const doomed = [...state.doomed.map((seq) => rowAt(saga, seq)), ...state.pages.flatMap((page) => page.doomedRows)];
  const first = [...owed, ...doomed].sort((a, b) => b.seq - a.seq).slice(0, MAX_REMAINING);
  return {
    remaining_undo: first.map((row) => idAt(saga, row)),
    remaining_undo_count: state.pages.reduce((sum, page) => sum + page.doomedCount, owed.length + state.doomed.length),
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
    stuck: stuckOf(saga),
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
  };
}
