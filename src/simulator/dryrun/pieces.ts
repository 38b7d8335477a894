import { parseTemplate, type Print, type Scope, type TemplateNode } from '../../expr';
import { Evaluation } from '../../expr/template/evaluate';
import type { Placeholders } from './placeholders';
import { templateReads } from './references';

/** Some of a rendered template, with the action that printed it, if one did. */
export type Piece = [text: string, action?: Print];

function startOf(node: TemplateNode | undefined): number {
  if (!node) return Infinity;
  return 'span' in node ? node.span[0] : node.value.span[0];
}

/**
 * Renders a template. An action that fails on a placeholder, as `gt` does, or that would pass something made from one
 * off as known, as `len` would, gives a placeholder itself. Then the result is not `exact`. Any other fault throws.
 */
export function piecesOf(source: string, scope: Scope, unknown: Placeholders): { pieces: Piece[]; exact: boolean } {
  const pieces: Piece[] = [];
  const evaluation = new Evaluation(scope, (text, action) => pieces.push([text, action]));
  const nodes = parseTemplate(source);
  let exact = true;
  let variableLost = false;

  function run(node: TemplateNode, from: number, to: number): boolean {
    if (variableLost && /\$\w/.test(source.slice(from, to))) return false;
    const readsUnknown = (): boolean =>
      templateReads(source).some((read) => read.span[0] >= from && read.span[0] < to && unknown.readBy(read, scope));
    try {
      evaluation.run([node], source);
    } catch (thrown) {
      if (readsUnknown()) return false;
      throw thrown;
    }
    return node.kind !== 'print' || unknown.within(pieces.at(-1)?.[0]) || !readsUnknown();
  }

  for (const [at, node] of nodes.entries()) {
    const before = pieces.length;
    if (node.kind === 'text') {
      pieces.push([node.text]);
    } else if (!run(node, startOf(node), startOf(nodes[at + 1]))) {
      const expression = source.slice(...node.value.span);
      exact = false;
      pieces.length = before;
      if (node.kind === 'assign') variableLost = true;
      else if (node.kind === 'print') pieces.push([unknown.label(expression), node]);
      else pieces.push([unknown.label(`${node.kind} ${expression} …`)]);
    }
  }
  return { pieces, exact };
}
