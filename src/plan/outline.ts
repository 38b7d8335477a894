import type { Json, JsonObject } from './json';
import { kindOf, rowId, type Loop, type Plan, type StepKind } from './plan';
import type { Act, ActView, Row, StoredRow } from './row';
import type { SagaRecord, SagaView } from './view';

/** The shape of a plan, without its expressions and files. */
export type Outline = OutlineNode[];

export interface OutlineNode {
  id: string;
  /** Set in a graph. */
  needs?: number[];
  loop?: Pick<Loop, 'mode' | 'ids' | 'maxIterations'> & { gated: boolean };
  body: { id: string; name?: string; kind: StepKind; gated: boolean; undo: boolean }[];
}

export function outlineOf(plan: Plan): Outline {
  return plan.nodes.map(({ id, needs, loop, body }) => ({
    id,
    needs: plan.maxParallel === undefined ? undefined : (needs ?? []),
    loop: loop && { mode: loop.mode, ids: loop.ids, maxIterations: loop.maxIterations, gated: !!loop.approval },
    body: body.map((step) => ({
      id: step.id,
      name: step.name,
      kind: kindOf(step.action),
      gated: !!(step.approval ?? step.review),
      undo: !!step.undo,
    })),
  }));
}

/** For an index that the saga's own bookkeeping vouches for. */
export function itemAt<T>(items: Record<number, T>, index: number): T {
  const item = items[index];
  if (item === undefined) throw new Error(`The saga's state has nothing at ${index}.`);
  return item;
}

let lastTime = { time: NaN, text: '' };

/** Neighbouring rows share their times, and to format one is the dearest part of showing a row. */
export function isoTime(time: number | undefined): string | null {
  if (time === undefined) return null;
  if (time !== lastTime.time) lastTime = { time, text: new Date(time).toISOString() };
  return lastTime.text;
}

/** A loop's output. `outputAt` gives undefined for a skipped step. */
export function aggregate(
  node: { loop?: Pick<Loop, 'ids'>; body: { id: string }[] },
  count: number,
  outputAt: (index: number, step: number) => Json | undefined,
  wanted = { iterations: true, last: true },
): JsonObject {
  const iteration = (index: number): Json => {
    if (node.loop?.ids === 'self') return outputAt(index, 0) ?? null;
    const outputs: JsonObject = {};
    node.body.forEach(({ id }, step) => {
      const output = outputAt(index, step);
      if (output !== undefined) outputs[id] = output;
    });
    return outputs;
  };
  return {
    ...(wanted.iterations && { iterations: Array.from({ length: count }, (_, index) => iteration(index)) }),
    count,
    ...(wanted.last && count > 0 && { last: iteration(count - 1) }),
  };
}

function showAct(act: Act): ActView {
  return {
    resolved_arguments: act.call?.arguments ?? null,
    prompt: act.call?.prompt ?? null,
    script: act.call?.script ?? null,
    output: act.output ?? null,
    error: act.error ?? null,
    attempts: act.attempts ?? 0,
    started_at: isoTime(act.startedAt),
    ended_at: isoTime(act.endedAt),
    usage: act.usage ?? null,
    tool_calls: act.toolCalls ?? [],
  };
}

export function showRow(outline: Outline, row: StoredRow): Row {
  const node = itemAt(outline, row.node);
  const step = itemAt(node.body, row.step);
  return {
    id: rowId(node, row.index, step),
    step_id: step.id,
    kind: step.kind,
    loop_id: node.loop ? node.id : null,
    iteration: node.loop ? row.index + 1 : null,
    forward_seq: row.seq,
    status: row.status,
    superseded: row.superseded ?? false,
    ...showAct(row),
    decisions: row.decisions ?? [],
    undo: row.undo ? { status: row.undo.status, ...showAct(row.undo) } : null,
  };
}

/** `rows` is every row of the saga, by `seq`. */
export function outputsOf({ outline, state }: SagaRecord, rows: StoredRow[]): SagaView['steps'] {
  const outputs = outline.map((): (Json | undefined)[][] => []);
  for (const row of rows) {
    if (row.superseded || row.status === 'PENDING' || row.status === 'RUNNING') continue;
    (itemAt(outputs, row.node)[row.index] ??= [])[row.step] = row.output;
  }
  const steps: SagaView['steps'] = {};
  outline.forEach((node, at) => {
    const iterations = itemAt(outputs, at);
    if (!node.loop || node.loop.ids === 'exported') {
      node.body.forEach(({ id }, step) => {
        const output = iterations.findLast((iteration?: unknown[]) => iteration && step in iteration)?.[step];
        if (output !== undefined) steps[id] = output;
      });
    }
    const loop = node.loop && state.loops[node.id];
    if (loop?.status === 'exited') {
      steps[node.id] = aggregate(node, loop.iteration, (index, step) => iterations[index]?.[step]);
    }
  });
  return steps;
}

/** `rows` is every row of the saga, by `seq`. */
export function showSaga(record: SagaRecord, rows: StoredRow[]): SagaView {
  return {
    ...record.state,
    input: record.input,
    steps: outputsOf(record, rows),
    rows: rows.map((row) => showRow(record.outline, row)),
  };
}
