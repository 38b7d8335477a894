import type { Segment } from '../analysis';
import { VARIABLES } from '../view';
import { calleeOf, childrenOf, COMPREHENSIONS, spanOf, variableOf, type Node } from './tree';

/** A variable of the scope, and the keys below it as far as they are literal. */
export interface Read {
  node: Node;
  name: Segment;
  path: Segment[];
}

export function readsOf(node: Node, locals: string[] = []): Read[] {
  const read = literalRead(node, locals);
  if (read) return [read];
  const children = childrenOf(node);
  const [, local] = children;
  const callee = calleeOf(node);
  if (node.op !== 'rcall' || local?.op !== 'id' || !(callee === 'bind' || COMPREHENSIONS.has(callee)))
    return children.flatMap((child) => readsOf(child, locals));
  const firstInside = callee === 'bind' ? 3 : 1;
  return children.flatMap((child, i) =>
    child === local ? [] : readsOf(child, i < firstInside ? locals : [...locals, local.args]),
  );
}

function literalRead(node: Node, locals: string[]): Read | undefined {
  if (node.op === 'id') {
    const key = variableOf(node.args);
    if (locals.includes(node.args) || !VARIABLES.has(key)) return undefined;
    return { node, name: { key, span: spanOf(node) }, path: [] };
  }
  const segment = literalKey(node);
  const parent = segment && literalRead(childrenOf(node)[0] as Node, locals);
  return parent && { node, name: parent.name, path: [...parent.path, segment] };
}

function literalKey(node: Node): Segment | undefined {
  if (node.op === '.' || node.op === '.?') return { key: node.args[1], span: [node.pos, node.end] };
  if (node.op !== '[]' && node.op !== '[?]') return undefined;
  const [, index] = node.args;
  if (index.op !== 'value') return undefined;
  if (typeof index.args === 'bigint') return { key: Number(index.args), span: spanOf(index) };
  return typeof index.args === 'string' ? { key: index.args, span: spanOf(index) } : undefined;
}

const KNOWN_TYPES: [path: RegExp, type: string][] = [
  [/^(index|(loop|loops\.[^.]+)\.(iteration|max_iterations))$/, 'int'],
  [/^(phase|loop\.id|loops\.[^.]+\.status|(saga|step|worker|tool)\.[^.]+)$/, 'string'],
  [/^_compensation\.[^.]+$/, 'bool'],
];

/** The type of a field that the engine itself provides. */
export function knownType({ name, path }: Read): string | undefined {
  const dotted = [name, ...path].map(({ key }) => key).join('.');
  return KNOWN_TYPES.find(([pattern]) => pattern.test(dotted))?.[1];
}
