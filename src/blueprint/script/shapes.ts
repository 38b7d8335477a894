import type { TemplateNode } from '../../expr';

type Piece = Extract<TemplateNode, { kind: 'text' | 'print' }>;

export const MAX_SHAPES = 4096;
/** All of a script's shapes together, when it has more than one. */
const MAX_CHARACTERS = 4_000_000;

/** Unicode keeps these two for a program's own use, and a shell reads them as part of a word. */
const OPEN = '\uFDD0';
const MARKERS = /\uFDD0(\d+)\uFDD1/g;

/** One way through a script's `if`, `with` and `range`, with a marker in place of each action. */
export class Shape {
  text = '';
  private readonly starts: number[] = [];

  constructor(private readonly pieces: Piece[]) {
    for (const piece of pieces) {
      this.starts.push(this.text.length);
      this.text += piece.kind === 'text' ? piece.text.replaceAll(OPEN, '\uFFFD') : `${OPEN}${piece.slot}\uFDD1`;
    }
  }

  /** Where a character of this shape stands in the template. */
  origin(offset: number): number {
    let [low, high] = [0, this.starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    const piece = this.pieces[low];
    return (piece?.span[0] ?? 0) + (piece?.kind === 'text' ? offset - (this.starts[low] ?? 0) : 0);
  }
}

export function markersIn(text: string): { slot: number; offset: number }[] {
  return text.includes(OPEN)
    ? [...text.matchAll(MARKERS)].map((match) => ({ slot: Number(match[1]), offset: match.index }))
    : [];
}

/** Undefined if there are too many to check. A `range` is taken zero, one and two times, which shows every seam. */
export function shapesOf(nodes: TemplateNode[], length: number): Shape[] | undefined {
  const count = countWays(nodes);
  if (count > MAX_SHAPES || (count - 1) * length > MAX_CHARACTERS) return undefined;
  return ways(nodes).map((pieces) => new Shape(pieces));
}

function countWays(nodes: TemplateNode[]): number {
  return nodes.reduce((count, node) => {
    if (!('body' in node)) return count;
    const body = countWays(node.body);
    return count * (body + countWays(node.otherwise) + (node.kind === 'range' ? body * body : 0));
  }, 1);
}

function ways(nodes: TemplateNode[]): Piece[][] {
  let found: Piece[][] = [[]];
  for (const node of nodes) {
    if ('body' in node) {
      const body = ways(node.body);
      found = product(found, [...body, ...ways(node.otherwise), ...(node.kind === 'range' ? product(body, body) : [])]);
    } else if (node.kind !== 'assign') for (const way of found) way.push(node);
  }
  return found;
}

function product(firsts: Piece[][], seconds: Piece[][]): Piece[][] {
  return firsts.flatMap((first) => seconds.map((second) => [...first, ...second]));
}
