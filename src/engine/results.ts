import type { StepResult } from '../expr';
import {
  aggregate,
  byteSize,
  itemAt,
  LIMITS,
  type Json,
  type Plan,
  type Position,
  type Read,
  type StoredRow,
} from '../plan';
import { isKept } from './marks';
import { isFinished, nodeAt, progressAt, type Saga } from './saga';
import type { Progress } from './state';

/** Who reads the results of one node. */
interface Demand {
  /** The body steps that the loop itself reads. */
  inner: Set<number>;
  outer: { by: number; read: Read }[];
  /** The nodes that this one reads. */
  sources: Set<number>;
}

const demands = new WeakMap<Plan, Demand[]>();
const aggregates = new WeakMap<Progress, Record<string, StepResult>>();

const STRIDE = LIMITS.bodySteps + 1;
/** What a result costs in the state beside its output. */
const RESULT_OVERHEAD = 32;

/** What a loop's own gates read of its aggregate. */
export function gateRead(plan: Plan, node: number): Read | undefined {
  const gates = itemAt(plan.nodes, node).loop?.gates;
  const iterations = gates?.some(
    ({ field, message = '' }) => field.startsWith('iterations') || /\.Output(?!\.(count|last))/.test(message),
  );
  return iterations === undefined ? undefined : { node, last: true, iterations };
}

function demandOn(plan: Plan, node: number): Demand {
  let all = demands.get(plan);
  if (!all) {
    all = plan.nodes.map(() => ({ inner: new Set(), outer: [], sources: new Set() }));
    for (const [by, { body, loop }] of plan.nodes.entries()) {
      const reads = [loop, ...body].flatMap((reader) => reader?.reads?.steps ?? []);
      for (const read of [...reads, gateRead(plan, by)]) {
        if (!read) continue;
        if (read.node === by && 'step' in read) itemAt(all, by).inner.add(read.step);
        else itemAt(all, read.node).outer.push({ by, read });
        itemAt(all, by).sources.add(read.node);
      }
    }
    demands.set(plan, all);
  }
  return itemAt(all, node);
}

function isNeeded(saga: Saga, { node, index, step }: Position): boolean {
  const { inner, outer } = demandOn(saga.plan, node);
  const { body, loop } = nodeAt(saga, node);
  const progress = progressAt(saga, node);
  const { marks, window } = progress;
  if (loop && inner.has(step) && !isFinished(progress)) {
    const read =
      loop.mode === 'foreach' ? (marks[index]?.length ?? 0) < body.length : !isKept(marks[index + 1]?.[step]);
    if (read) return true;
  }
  const latest = index === (window?.total ?? marks.length) - 1;
  return outer.some(
    ({ by, read }) =>
      ('step' in read ? latest && read.step === step : read.iterations || (latest && read.last)) &&
      !isFinished(progressAt(saga, by)),
  );
}

export function resultSize({ output, facts }: StoredRow): number {
  return byteSize(output) + byteSize(facts);
}

export const OVERFULL = 'the results that later steps still read have passed 8 MiB';

export function isOverfull({ state }: Saga): boolean {
  return state.bytes.results > LIMITS.resultBytes;
}

/** Keeps a completed row's result if anything will read it. Nothing will once they are too many, since the saga halts. */
export function keepResult(saga: Saga, row: StoredRow): void {
  if (isOverfull(saga) || !isNeeded(saga, row)) return;
  const bytes = resultSize(row) + RESULT_OVERHEAD;
  const { output = null, facts } = row;
  progressAt(saga, row.node).results[row.index * STRIDE + row.step] = { output, facts, bytes };
  saga.state.bytes.results += bytes;
}

export function dropIfUnread(saga: Saga, position: Position): void {
  const { results } = progressAt(saga, position.node);
  const key = position.index * STRIDE + position.step;
  const result = results[key];
  if (!result || isNeeded(saga, position)) return;
  saga.state.bytes.results -= result.bytes;
  delete results[key];
}

export function dropUnreadOfIteration(saga: Saga, node: number, index: number): void {
  for (const step of nodeAt(saga, node).body.keys()) dropIfUnread(saga, { node, index, step });
}

/** A node has finished, so what only it read can go. */
export function dropReadBy(saga: Saga, reader: number): void {
  for (const node of demandOn(saga.plan, reader).sources) {
    const { outer } = demandOn(saga.plan, node);
    if (outer.some(({ by, read }) => 'iterations' in read && read.iterations && !isFinished(progressAt(saga, by))))
      continue;
    for (const key of Object.keys(progressAt(saga, node).results).map(Number)) {
      dropIfUnread(saga, { node, index: Math.floor(key / STRIDE), step: key % STRIDE });
    }
  }
}

export function asResult({ output = null, facts }: { output?: Json; facts?: Json }): StepResult {
  return { output, facts: facts ?? output };
}

/** What a read gives a reader in iteration `index` of node `by`. Undefined for a skipped or not yet run step. */
export function resultOf(saga: Saga, read: Read, by: number, index: number): StepResult | undefined {
  const node = nodeAt(saga, read.node);
  const progress = progressAt(saga, read.node);
  const { marks, results } = progress;
  if ('step' in read) {
    let pass = read.node === by ? index : marks.length - 1;
    if (!isKept(marks[pass]?.[read.step]) && node.loop?.mode !== 'foreach') pass -= 1;
    const result = results[pass * STRIDE + read.step];
    return result && asResult(result);
  }
  if (progress.status !== 'done' && read.node !== by) return undefined;
  const built = aggregates.get(progress) ?? {};
  aggregates.set(progress, built);
  return (built[[read.last, read.iterations].join()] ??= asResult({
    output: aggregate(node, marks.length, (pass, step) => results[pass * STRIDE + step]?.output, read),
  }));
}
