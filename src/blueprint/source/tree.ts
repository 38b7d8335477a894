import { isAlias, isMap, isScalar, isSeq, type Alias, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import type { Span } from '../../expr';
import { isObject, LIMITS, type Json } from '../../plan';
import type { ProblemCode } from '../problem';
import { quote } from '../wording';
import type { Child, Source, Tree } from './field';

export const MAX_DEPTH = 100;
export const TOO_DEEP = `This nests more than ${MAX_DEPTH} levels deep. Flatten it.`;

/** Resolves aliases and merge keys, and bounds what they expand to. Undefined if the result would mislead. */
export function treeOf(root: ParsedNode | null, source: Source): Tree | undefined {
  const builder = new TreeBuilder(source);
  const tree = builder.build(root, [0, 0]);
  return builder.broken ? undefined : tree;
}

class TreeBuilder {
  broken = false;
  /** Null while the anchor's own value is being read. */
  private readonly anchors = new Map<string, Tree | null>();
  private expanded = 0;

  constructor(private readonly source: Source) {}

  build(node: ParsedNode | null, near: Span): Tree {
    if (!node) return nothing(near);
    const span = spanOf(node);
    if (isAlias(node)) return this.alias(node, span);
    if (node.tag !== undefined && !/^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/.test(node.tag)) {
      const mark = this.source.text.lastIndexOf('!', span[0]);
      this.refuse([mark, span[1]], 'BAD_YAML', 'YAML reads a "!" at the start of a value as a tag. Quote the value.');
    }
    if (node.anchor !== undefined) this.anchors.set(node.anchor, null);
    const tree = isMap(node)
      ? this.map(node, span)
      : isSeq(node)
        ? this.list(node.items, span)
        : scalarTree(node, span);
    if (node.anchor !== undefined) this.anchors.set(node.anchor, tree);
    if (tree.depth > MAX_DEPTH) this.halt(span, TOO_DEEP);
    return tree;
  }

  private alias({ source: name }: Alias, span: Span): Tree {
    const tree = this.anchors.get(name);
    if (!tree) {
      const cause =
        tree === null
          ? `The alias ${quote(name)} is inside its own anchor, so it would never end. Remove it.`
          : `No anchor above is named ${quote(name)}. If this is text that starts with "*", quote it.`;
      this.refuse(span, 'BAD_ALIAS', cause);
      return nothing(span);
    }
    this.expanded += tree.size;
    if (this.expanded > LIMITS.planBytes) this.halt(span, 'Aliases expand this file past 1.5 MiB. Use fewer of them.');
    return tree;
  }

  private list(items: ParsedNode[], span: Span): Tree {
    const trees = items.map((item) => this.build(item, span));
    const values = trees.map(({ value }) => value);
    return branch(values, span, new Map(trees.map((tree, index) => [index, { tree }])));
  }

  private map(node: YAMLMap.Parsed, span: Span): Tree {
    const children = new Map<string | number, Child>();
    const own = new Set<string>();
    for (const pair of node.items) {
      const keyTree = this.build(pair.key, span);
      const key = keyTree.span;
      const tree = this.build(pair.value, key);
      const name = keyTree.scalar?.source;
      if (name === undefined) {
        this.refuse(key, 'BAD_YAML', 'A key must be text. If this is a value that starts with "{" or "[", quote it.');
      } else if (name === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        this.merge(tree, key, children);
      } else if (own.has(name)) {
        this.report(
          key,
          'DUPLICATE_KEY',
          `${quote(name)} is given twice here. Keep one, or start a new item with "- ".`,
        );
      } else {
        own.add(name);
        children.set(name, { tree, key });
      }
    }
    return branch(Object.fromEntries([...children].map(([name, { tree }]) => [name, tree.value])), span, children);
  }

  private merge(from: Tree, key: Span, into: Map<string | number, Child>): void {
    const maps = Array.isArray(from.value) ? [...(from.children?.values() ?? [])].map(({ tree }) => tree) : [from];
    for (const { value, children = [] } of maps) {
      if (isObject(value)) {
        for (const [name, child] of children) if (!into.has(name)) into.set(name, child);
      } else if (!this.broken) {
        this.refuse(key, 'BAD_ALIAS', '"<<" merges a map, or a list of maps, as in "<<: *defaults".');
      }
    }
  }

  private report(span: Span, code: ProblemCode, message: string): void {
    this.source.problems.report({ ...this.source, span }, code, message);
  }

  private refuse(span: Span, code: ProblemCode, message: string): void {
    this.broken = true;
    this.report(span, code, message);
  }

  private halt(span: Span, message: string): never {
    return this.source.problems.halt({ ...this.source, span }, 'LIMIT_EXCEEDED', message);
  }
}

function spanOf({ range }: ParsedNode): Span {
  return [range[0], range[1]];
}

function nothing(span: Span): Tree {
  return { value: null, span, size: 4, depth: 0 };
}

function scalarTree(scalar: Scalar, span: Span): Tree {
  const written = scalar.source ?? '';
  const tree: Tree = { value: scalar.value as Json, span, scalar, size: written.length + 2, depth: 0 };
  if (typeof tree.value !== 'number') return tree;
  const rounded = /^[-+]?\d+$/.test(written) && !Number.isSafeInteger(tree.value);
  if (!Number.isFinite(tree.value)) tree.value = written;
  else if (tree.value === 0) tree.value = 0; // JSON has no -0.
  if (rounded || tree.value === written || /^0\d+$/.test(written)) tree.inexact = tree;
  return tree;
}

function branch(value: Json, span: Span, children: Map<string | number, Child>): Tree {
  const tree: Tree = { value, span, children, size: 2, depth: 1 };
  for (const [key, { tree: child }] of children) {
    tree.size += child.size + (typeof key === 'string' ? key.length + 3 : 0);
    tree.depth = Math.max(tree.depth, child.depth + 1);
    tree.inexact ??= child.inexact;
  }
  return tree;
}
