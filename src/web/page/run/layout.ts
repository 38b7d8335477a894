import { graphlib, layout as arrange } from '@dagrejs/dagre';
import { itemAt, type Outline, type OutlineNode } from '../../../plan';

export const MAX_BODY_SHOWN = 5;

const HEAD = 52;
const BODY_LINE = 28;
const GAP = 32;
const CHARACTER = 7.9;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Layout {
  width: number;
  height: number;
  /** One for each node of the outline. */
  boxes: Box[];
  /** SVG paths. */
  edges: string[];
}

interface Point {
  x: number;
  y: number;
}

/** The steps that a loop's box lists. One that repeats itself is its own only step. */
export function bodyOf({ loop, body }: OutlineNode): OutlineNode['body'] {
  return loop && loop.ids !== 'self' ? body : [];
}

function sizeOf(node: OutlineNode): Pick<Box, 'width' | 'height'> {
  const body = bodyOf(node);
  const longest = Math.max(node.id.length, ...body.map(({ id }) => id.length));
  const lines = Math.min(body.length, MAX_BODY_SHOWN + 1);
  return {
    width: Math.round(Math.min(260, Math.max(node.loop ? 208 : 164, longest * CHARACTER + 84))),
    height: HEAD + (lines > 0 ? lines * BODY_LINE + 10 : 0),
  };
}

/** Leaves out a need that another implies. Its edge would say nothing, and long edges make the layout slow. */
function directNeeds(outline: Outline): number[][] {
  const needs = outline.map((node, at) => node.needs ?? (at > 0 ? [at - 1] : []));
  const bit = (at: number): bigint => 1n << BigInt(at);
  const known: bigint[] = [];
  const behind = (at: number): bigint =>
    (known[at] ??= itemAt(needs, at).reduce((all, need) => all | bit(need) | behind(need), 0n));
  return needs.map((own) => {
    const implied = own.reduce((all, need) => all | behind(need), 0n);
    return own.filter((need) => (implied & bit(need)) === 0n);
  });
}

/** Places the steps from left to right, each after those that it needs. */
export function layOut(outline: Outline): Layout {
  const graph = new graphlib.Graph().setGraph({ rankdir: 'LR', ranksep: GAP, nodesep: 14, marginx: 20, marginy: 20 });
  outline.forEach((node, at) => graph.setNode(`${at}`, sizeOf(node)));
  directNeeds(outline).forEach((needs, at) => {
    for (const need of needs) graph.setEdge(`${need}`, `${at}`, {});
  });
  arrange(graph);

  const boxAt = (name: string): Box => {
    const { x, y, width, height } = graph.node(name) as Box;
    return { x: x - width / 2, y: y - height / 2, width, height };
  };
  const edges = graph.edges().map((edge) => {
    const [from, to] = [boxAt(edge.v), boxAt(edge.w)];
    // The bends take an edge round the boxes of the columns that it passes.
    const bends = (graph.edge(edge) as { points: Point[] }).points.slice(1, -1);
    return curve({ x: from.x + from.width, y: from.y + from.height / 2 }, [
      ...bends,
      { x: to.x - 1, y: to.y + to.height / 2 },
    ]);
  });
  const { width, height } = graph.graph() as Box;
  return { width, height, boxes: outline.map((_, at) => boxAt(`${at}`)), edges };
}

function curve(start: Point, rest: Point[]): string {
  const segments = rest.map((to, at) => {
    const from = rest[at - 1] ?? start;
    const middle = (from.x + to.x) / 2;
    return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  });
  return `M${start.x} ${start.y}${segments.join('')}`;
}
