import type { Field } from '../source/field';
import { ORDER_KEYS } from '../syntax/step';
import { quote, suggest } from '../wording';
import type { NodeOutline, Outline } from './outline';

export interface Order {
  /** Only in a graph: for each node, the nodes that it waits for. */
  needs?: number[][];
  /** Whether one node has always ended when another starts. */
  precedes(earlier: NodeOutline, later: NodeOutline): boolean;
}

/** For each node that one needs, where it says so. */
type Edges = Map<number, Field>;

export function orderOf(outline: Outline): Order {
  const { nodes } = outline;
  if (!nodes.some(({ field }) => field.among(Object.keys(ORDER_KEYS)).length > 0)) {
    return { precedes: (earlier, later) => earlier.index < later.index };
  }
  const producers = new Map<string, Set<number>>();
  for (const node of nodes) {
    for (const [name] of namesOf(node, 'produces')) {
      producers.getOrInsert(name, new Set()).add(node.index);
    }
  }
  const edges = nodes.map((node): Edges => new Map([...needed(node, outline), ...consumed(node, producers)]));
  const ancestors = ancestorsOf(nodes, edges);
  return {
    needs: edges.map((each) => [...each.keys()].sort((a, b) => a - b)),
    precedes: (earlier, later) => (((ancestors[later.index] ?? 0n) >> BigInt(earlier.index)) & 1n) === 1n,
  };
}

function namesOf({ field, keys }: NodeOutline, key: keyof typeof ORDER_KEYS): Map<string, Field> {
  const names = keys[key] ?? [];
  const at = field.at(key);
  return new Map(Array.isArray(names) ? names.map((name, index) => [name, at.at(index)]) : [[names, at]]);
}

function* needed(node: NodeOutline, { nodes, targets }: Outline): Generator<[number, Field]> {
  for (const [id, field] of namesOf(node, 'needs')) {
    const target = targets.get(id)?.node;
    if (target?.id === id) {
      yield [target.index, field];
      continue;
    }
    const owner = nodes.find(({ byId }) => byId.has(id));
    const ids = nodes.map((each) => each.id);
    const advice = owner ? ` It is inside ${quote(owner.id)}: need that loop.` : suggest(id, ids, 'The steps are');
    field.report('UNKNOWN_STEP', `No top-level step is named ${quote(id)}.${advice}`);
  }
}

function* consumed(node: NodeOutline, producers: Map<string, Set<number>>): Generator<[number, Field]> {
  for (const [name, field] of namesOf(node, 'consumes')) {
    const indexes = producers.get(name);
    if (indexes) for (const index of indexes) yield [index, field];
    else {
      const advice = suggest(name, producers.keys(), 'The steps produce') || ' Add it to the "produces" of a step.';
      field.report('NO_PRODUCER', `No step produces ${quote(name)}.${advice}`);
    }
  }
}

/** Each node's ancestors, as one bit a node. */
function ancestorsOf(nodes: NodeOutline[], edges: Edges[]): (bigint | undefined)[] {
  const ancestors: (bigint | undefined)[] = [];
  const trail = new Set<number>();
  const visit = (index: number): bigint => {
    const known = ancestors[index];
    if (known !== undefined) return known;
    trail.add(index);
    let bits = 0n;
    for (const [need, field] of edges[index] ?? []) {
      bits |= 1n << BigInt(need);
      if (!trail.has(need)) bits |= visit(need);
      else {
        const walked = [...trail];
        const ring = [...walked.slice(walked.indexOf(need)), need].map((at) => nodes[at]?.id).join(' → ');
        field.report('NEEDS_CYCLE', `These steps wait for each other: ${ring}. Remove one of the needs.`);
      }
    }
    trail.delete(index);
    return (ancestors[index] = bits);
  };
  nodes.forEach(({ index }) => visit(index));
  return ancestors;
}
