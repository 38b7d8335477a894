import { forEachChild, parse, type ParsedScript, type SyntaxNode } from 'unbash';

/** In nodes of the tree. One `$(...)` takes about five. */
const MAX_DEPTH = 300;

export class TooDeep extends Error {}

/** Throws TooDeep for a tree that a later walk could not finish. The parser itself descends only when asked. */
export function parseShell(text: string): ParsedScript {
  const descend = (node: SyntaxNode, depth: number): void => {
    if (depth > MAX_DEPTH) throw new TooDeep();
    forEachChild(node, (child) => descend(child, depth + 1));
  };
  const script = parse(text);
  descend(script, 0);
  return script;
}
