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
 * Renders a template. An action that cannot do its work on a placeholder, as `gt` or `fromJson` cannot,
 * gives a placeholder itself. Any other fault throws, as it would in a real run.
 */
export function piecesOf(source: string, scope: Scope, unknown: Placeholders): Piece[] {
  const pieces: Piece[] = [];
  const evaluation = new Evaluation(scope, (text, action) => pieces.push([text, action]));
  const nodes = parseTemplate(source);
  let variableLost = false;
  for (const [at, node] of nodes.entries()) {
    const before = pieces.length;
    if (node.kind === 'text') {
      pieces.push([node.text]);
      continue;
    }
    const expression = source.slice(...node.value.span);
    const [from, to] = [startOf(node), startOf(nodes[at + 1])];
    try {
      if (!(variableLost && /\$\w/.test(source.slice(from, to)))) {
        evaluation.run([node], source);
        continue;
      }
    } catch (thrown) {
      const reads = templateReads(source).filter(({ span }) => span[0] >= from && span[0] < to);
      if (!reads.some((reference) => unknown.readBy(reference, scope))) throw thrown;
    }
    pieces.length = before;
    if (node.kind === 'assign') variableLost = true;
    else if (node.kind === 'print') pieces.push([unknown.label(expression), node]);
    else pieces.push([unknown.label(`${node.kind} ${expression} …`)]);
  }
  return pieces;
}
