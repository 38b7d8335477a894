import type { LoopView, Scope } from '../expr';
import { itemAt, kindOf, type Json, type Loop, type LoopStatus, type Read, type Reads, type StoredRow } from '../plan';
import { asResult, resultOf } from './results';
import { keyOf, nodeAt, progressAt, stepAt, type Saga } from './saga';
import type { Progress } from './state';

const LOOP_STATUS: Record<Progress['status'], LoopStatus> = {
  pending: 'pending',
  ready: 'pending',
  running: 'running',
  done: 'exited',
  skipped: 'skipped',
  exhausted: 'exhausted',
};

const lists = new WeakMap<Progress, Json | undefined>();

export function loopView(saga: Saga, node: number): LoopView {
  const progress = progressAt(saga, node);
  const status = LOOP_STATUS[progress.status];
  return {
    iteration: status === 'pending' || status === 'skipped' ? 0 : progress.marks.length,
    max_iterations: nodeAt(saga, node).loop?.maxIterations ?? 1,
    status,
  };
}

function scopeOf(saga: Saga, node: number, index: number, reads: Reads | undefined, step: Scope['step']): Scope {
  const { state, plan } = saga;
  const scope: Scope = {
    input: state.input,
    steps: {},
    loops: {},
    saga: { id: state.id, trace_id: state.traceId, namespace: plan.namespace, status: 'RUNNING' },
    step,
    workdir: state.workdir,
  };
  const widest = new Map<number, Read>();
  for (const read of reads?.steps ?? []) {
    const source = nodeAt(saga, read.node);
    if ('step' in read) {
      scope.steps[itemAt(source.body, read.step).id] = resultOf(saga, read, node, index);
    } else if (read.node !== node) {
      const wide = widen(read, widest.get(read.node));
      widest.set(read.node, wide);
      scope.steps[source.id] = resultOf(saga, wide, node, index);
    }
  }
  for (const read of reads?.loops ?? []) {
    const view = loopView(saga, read);
    scope.loops[nodeAt(saga, read).id] = read === node ? { ...view, iteration: index + 1 } : view;
  }
  const { id, loop } = nodeAt(saga, node);
  if (loop && index >= 0) {
    scope.loop = { id, iteration: index + 1, max_iterations: loop.maxIterations };
    scope.index = index;
  }
  return scope;
}

function widen(read: Exclude<Read, { step: number }>, other: Read | undefined): Read {
  if (!other || 'step' in other) return read;
  return { node: read.node, last: read.last || other.last, iterations: read.iterations || other.iterations };
}

/** For a loop's own expressions, after iteration `index`, or on entry with -1. */
export function loopScope(saga: Saga, node: number, index: number): Scope {
  const { id, loop } = nodeAt(saga, node);
  return scopeOf(saga, node, index, loop?.reads, { id, name: loop?.name ?? id, kind: 'loop', idempotency_key: '' });
}

/** What a foreach runs over. It is read from results that stay until the loop ends, so the state needs no copy. */
export function listOf(saga: Saga, node: number, { items }: Loop & { mode: 'foreach' }): Json | undefined {
  if ('list' in items) return items.list;
  return lists.getOrInsertComputed(progressAt(saga, node), () =>
    saga.evaluator.items(items.path, loopScope(saga, node, -1)),
  );
}

/** What a row sees before it runs. */
export function rowScope(saga: Saga, row: StoredRow, undo = false): Scope {
  const { id, name = id, action, reads } = stepAt(saga, row);
  const step = { id, name, kind: kindOf(action), idempotency_key: keyOf(saga, row, undo) };
  const scope = scopeOf(saga, row.node, row.index, reads, step);
  const { loop } = nodeAt(saga, row.node);
  if (loop?.mode === 'foreach') scope.item = (listOf(saga, row.node, loop) as Json[])[row.index];
  if (row.answer !== undefined) scope.answer = row.answer;
  return scope;
}

/** The same, with the row's own arguments and result. With no result it sees none, not that of an earlier pass. */
export function ownScope(saga: Saga, row: StoredRow, undo = false): Scope {
  const scope = rowScope(saga, row, undo);
  scope.steps[scope.step.id] = row.output === undefined ? undefined : asResult(row);
  scope.arguments = row.call?.arguments ?? {};
  scope.output = row.output;
  return scope;
}
