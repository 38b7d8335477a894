import { addUsage, type LoopState, type OutlineNode, type Row, type RowStatus, type Usage } from '../../plan';
import { count, styled, table, type Text } from '../text';
import { cost, dotted, elapsed, mark, type Span } from './format';
import { remarks } from './row';

/** A loop with more rows than this is folded. */
const UNFOLDED_ROWS = 30;
/** A folded loop shows this many iterations at each end, and at most three times as many that need attention. */
const EDGE = 3;
const ATTENTION: RowStatus[] = ['FAILED', 'AWAITING_HUMAN', 'RUNNING'];

/** A row less its values, which may weigh a mebibyte each. */
export interface Leaf
  extends Span, Pick<Row, 'id' | 'step_id' | 'loop_id' | 'iteration' | 'status' | 'superseded' | 'usage'> {
  notable: boolean;
  remarks: Text;
}

export function leafOf(row: Row): Leaf {
  const { id, step_id, loop_id, iteration, status, superseded, started_at, ended_at, undo } = row;
  const usage = undo?.usage ? addUsage(row.usage, undo.usage) : row.usage;
  const notable = ATTENTION.includes(status) || !!row.error || undo?.status === 'FAILED' || undo?.status === 'RUNNING';
  return {
    id,
    step_id,
    loop_id,
    iteration,
    status,
    superseded,
    started_at,
    ended_at,
    usage,
    notable,
    remarks: remarks(row),
  };
}

/** `rows`: every row. `iterations`: a line for every iteration. `folded`: a screenful. A small loop always shows its rows. */
export type Depth = 'rows' | 'iterations' | 'folded';

export function treeText(nodes: OutlineNode[], loops: Record<string, LoopState>, leaves: Leaf[], depth: Depth): Text[] {
  const byNode = Map.groupBy(leaves, (leaf) => leaf.loop_id ?? leaf.id);
  return table(
    nodes.flatMap((node) => {
      const own = byNode.get(node.id) ?? [];
      const loop = node.loop && loops[node.id];
      if (loop) return [loopLine(node, loop, own), ...loopBody(node, own, depth)];
      return own.length > 0 ? own.map((leaf) => leafLine(leaf, 0)) : [[styled('dim', `· ${node.id}`)]];
    }),
  );
}

export function leavesText(leaves: Leaf[]): Text[] {
  return table(leaves.map((leaf) => leafLine(leaf, 0)));
}

function line(level: number, status: RowStatus, name: Text, span: Span, usage: Usage | null, notes: Text): Text[] {
  return [['  '.repeat(level), mark(status), ' ', name], elapsed(span), cost(usage), notes];
}

function leafLine(leaf: Leaf, level: number): Text[] {
  return line(level, leaf.status, leaf.superseded ? styled('dim', leaf.id) : leaf.id, leaf, leaf.usage, leaf.remarks);
}

function loopLine({ id, loop }: OutlineNode, state: LoopState, leaves: Leaf[]): Text[] {
  const { iteration, max_iterations, status } = state;
  const reached = status !== 'pending' && status !== 'skipped';
  const passes =
    loop?.mode === 'foreach' ? count(iteration, 'item') : `${iteration} of at most ${max_iterations} iterations`;
  const notes = dotted([loop?.mode, reached && passes, status !== 'exited' && status !== 'running' && status]);
  const overall = ({ exhausted: 'FAILED', skipped: 'SKIPPED', pending: 'PENDING' } as Record<string, RowStatus>)[
    status
  ];
  const own = leaves.length === 0 && status === 'exited' ? 'COMPLETED' : statusOf(leaves);
  return line(0, overall ?? own, styled('bold', id), spanOf(leaves), state.usage, styled('dim', notes));
}

function loopBody(node: OutlineNode, leaves: Leaf[], depth: Depth): Text[][] {
  if (depth === 'rows' || leaves.length <= UNFOLDED_ROWS) {
    return leaves.toSorted((a, b) => (a.iteration ?? 0) - (b.iteration ?? 0)).map((leaf) => leafLine(leaf, 1));
  }
  const iterations = [...Map.groupBy(leaves, (leaf) => (leaf.iteration ?? 1) - 1)].sort(([a], [b]) => a - b);
  const notable = iterations.filter(([, rows]) => rows.some((leaf) => leaf.notable)).slice(0, 3 * EDGE);
  const shown = new Set(
    depth === 'folded' ? [...iterations.slice(0, EDGE), ...notable, ...iterations.slice(-EDGE)] : iterations,
  );
  const body: Text[][] = [];
  let hidden = 0;
  for (const iteration of iterations) {
    if (!shown.has(iteration)) {
      hidden += 1;
      continue;
    }
    if (hidden > 0) body.push([styled('dim', `  … ${hidden} more`)]);
    hidden = 0;
    body.push(...iterationLines(node, ...iteration));
  }
  return body;
}

function iterationLines({ id, loop }: OutlineNode, index: number, leaves: Leaf[]): Text[][] {
  if (loop?.ids === 'self') return leaves.map((leaf) => leafLine(leaf, 1));
  const usage = leaves.reduce<Usage | null>((sum, leaf) => (leaf.usage ? addUsage(sum, leaf.usage) : sum), null);
  return [
    line(1, statusOf(leaves), `${id}[${index}]`, spanOf(leaves), usage, styled('dim', count(leaves.length, 'row'))),
    ...leaves.filter((leaf) => leaf.notable).map((leaf) => leafLine(leaf, 2)),
  ];
}

/** The status that says most about a group of rows. */
function statusOf(leaves: Leaf[]): RowStatus {
  const present = new Set(leaves.filter((leaf) => !leaf.superseded).map((leaf) => leaf.status));
  const telling: RowStatus[] = [...ATTENTION, 'COMPENSATED', 'PENDING', 'COMPLETED', 'SKIPPED'];
  return telling.find((status) => present.has(status)) ?? 'PENDING';
}

function spanOf(leaves: Leaf[]): Span {
  const begun = leaves.filter((leaf) => leaf.started_at !== null);
  const ends = begun.map((leaf) => leaf.ended_at).sort();
  return {
    started_at: begun.map((leaf) => leaf.started_at).sort()[0] ?? null,
    ended_at: ends.includes(null) ? null : (ends.at(-1) ?? null),
  };
}
