import { analyseOutputPath, type Reference } from '../../expr';
import type { Plan, PlanNode, Step } from '../../plan';
import { conditionReads, guardReads, workReads } from './references';

/** The parts of a value that something reads. Where there is no schema, they give a placeholder its shape. */
export interface Demand {
  fields: Map<string, Demand>;
  /** It is read as a list. */
  item?: Demand;
  /** How many items to suppose. */
  length?: number;
}

export interface Demands {
  input: Demand;
  outputs: Map<Step, Demand>;
}

type Key = string | number;

function newDemand(): Demand {
  return { fields: new Map() };
}

function descend(from: Demand, keys: Key[]): Demand {
  return keys.reduce<Demand>((demand, key) => {
    if (typeof key === 'number') return (demand.item ??= newDemand());
    return demand.fields.getOrInsertComputed(key, newDemand);
  }, from);
}

/** `lengths` says how many iterations of each foreach are asked about. */
export function demandsOf(plan: Plan, lengths: Map<PlanNode, number>): Demands {
  const input = newDemand();
  const outputs = new Map(plan.nodes.flatMap(({ body }) => body.map((step) => [step, newDemand()] as const)));
  const nodes = new Map(plan.nodes.map((node) => [node.id, node]));
  const shared = new Map(
    plan.nodes.flatMap(({ loop, body }) =>
      !loop || loop.ids === 'exported' ? body.map((step) => [step.id, step] as const) : [],
    ),
  );

  function ofStep(step: Step | undefined, keys: Key[]): Demand | undefined {
    const demand = step && outputs.get(step);
    return demand && descend(demand, keys);
  }

  function ofAggregate({ loop, body }: PlanNode, [part, ...rest]: Key[]): Demand | undefined {
    if (part !== 'last' && part !== 'iterations') return undefined;
    const keys = part === 'last' ? rest : rest.slice(1);
    if (loop?.ids === 'self') return ofStep(body[0], keys);
    return ofStep(
      body.find(({ id }) => id === keys[0]),
      keys.slice(1),
    );
  }

  function note({ root, path }: Reference, node: PlanNode, own?: Step, item?: Demand): Demand | undefined {
    const keys = path.map(({ key }) => key);
    if (root === 'input') return descend(input, keys);
    if (root === 'item') return item && descend(item, keys);
    if (root === 'output') return ofStep(own, keys);
    if (root !== 'steps') return undefined;
    const [id, view, ...fields] = keys;
    const step = node.body.find((each) => each.id === id) ?? shared.get(String(id));
    const loop = nodes.get(String(id));
    if (!step) return loop && ofAggregate(loop, fields);
    return view === 'facts' && step.facts ? undefined : ofStep(step, fields);
  }

  for (const node of plan.nodes) {
    const { loop, body } = node;
    let item: Demand | undefined;
    if (loop?.mode === 'foreach' && 'path' in loop.items) {
      for (const reference of guardReads(loop.items.path)) {
        const list = note(reference, node);
        if (list) list.length = Math.max(list.length ?? 1, lengths.get(node) ?? 1);
        item = note({ ...reference, path: [...reference.path, { key: 0, span: reference.span }] }, node);
      }
    }
    const checks = [loop?.when, loop?.mode === 'foreach' ? undefined : loop?.condition];
    for (const reference of checks.flatMap(conditionReads)) note(reference, node);
    for (const step of body) {
      const policy = step.policy === undefined ? undefined : { cel: step.policy };
      for (const reference of [
        ...[step.when, policy].flatMap(conditionReads),
        ...[step, step.undo].flatMap(workReads),
      ]) {
        note(reference, node, step, item);
      }
      for (const path of Object.values(step.facts ?? {})) {
        ofStep(
          step,
          analyseOutputPath(path).path.map(({ key }) => key),
        );
      }
    }
  }
  return { input, outputs };
}
