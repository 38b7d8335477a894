import { suggest } from '../blueprint/wording';
import { isObject, type Plan, type PlanNode, type Step } from '../plan';
import { SimulationError } from './error';

export const UNDO = 'undo:';
export const ANY = '*';

/** What a name in a script stands for. It has no step when it is a loop with a body, which is not a row. */
export interface Named {
  node: PlanNode;
  step?: Step;
  index?: number;
}

/** Every name that a step goes by, with no iteration in it: `charge`, `check`, `repair.check`, and the loop `repair`. */
export function namesOf(plan: Plan): Map<string, Named[]> {
  const names = new Map<string, Named[]>();
  const add = (name: string, named: Named): void => {
    names.getOrInsert(name, []).push(named);
  };
  for (const node of plan.nodes) {
    const hasBody = node.loop && node.loop.ids !== 'self';
    if (hasBody) add(node.id, { node });
    for (const step of node.body) {
      add(step.id, { node, step });
      if (hasBody) add(`${node.id}.${step.id}`, { node, step });
    }
  }
  return names;
}

/** Throws if nothing has this name. `where` is where the name was written. */
export function lookUp(names: Map<string, Named[]>, name: string, where: string): Named[] {
  const [, id, digits, rest = ''] = /^([^[.]+)\[(0|[1-9]\d*)\](\..+)?$/.exec(name) ?? [];
  const plain = id === undefined ? name : id + rest;
  const found = names.get(plain);
  if (!found) {
    throw new SimulationError(`${where}: no step is named "${plain}".${suggest(plain, names.keys(), 'There are')}`);
  }
  if (digits === undefined) return found;
  const index = Number(digits);
  const named = found.find(({ node }) => node.id === id);
  if (!named?.node.loop) throw new SimulationError(`${where}: "${id ?? ''}" is not a loop, so it has no [${index}].`);
  const { node, step } = named;
  if (!step) throw new SimulationError(`${where}: name one row of it, such as "${name}.${node.body[0]?.id ?? ''}".`);
  const last = named.node.loop.maxIterations - 1;
  if (index > last) throw new SimulationError(`${where}: the iterations of "${node.id}" end at [${last}].`);
  return [{ node, step, index }];
}

/** Scripted values by name. A list is used up in order, and then its last value repeats. */
export class Cues<T> {
  private readonly lists = new Map<string, { values: T[]; used: number }>();

  /** `read` checks one value, and is told where it was written. */
  constructor(title: string, given: unknown, read: (value: unknown, name: string, where: string) => T) {
    if (!isObject(given)) throw new SimulationError(`${title} must be a map, with a step's or a row's id as each key.`);
    for (const [name, value] of Object.entries(given)) {
      const where = `${title} "${name}"`;
      const values = (Array.isArray(value) ? value : [value]).map((each) => read(each, name, where));
      if (values.length === 0) throw new SimulationError(`${where}: the list is empty.`);
      this.lists.set(name, { values, used: 0 });
    }
  }

  /** The next value for a row, under the most exact of its names. */
  take(row: string, prefix = ''): T | undefined {
    const list = this.find(row, prefix);
    return list?.values[Math.min(list.used++, list.values.length - 1)];
  }

  /** Whether `take` would give a value that it has not given yet. */
  hasFresh(row: string): boolean {
    const list = this.find(row, '');
    return list !== undefined && list.used < list.values.length;
  }

  private find(row: string, prefix: string): { values: T[]; used: number } | undefined {
    const { lists } = this;
    const exact = lists.get(prefix + row);
    const bracket = row.indexOf('[');
    if (exact || bracket < 0) return exact;
    const step = row.slice(row.indexOf(']') + 1);
    return lists.get(prefix + row.slice(0, bracket) + step) ?? (step ? lists.get(prefix + step.slice(1)) : undefined);
  }
}

/** A copy that holds only what Temporal would carry. */
export function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Throws unless each field is a known one, of its type. */
export function checkFields(value: object, types: Record<string, string>, where: string, advice = ''): void {
  for (const [key, field] of Object.entries(value)) {
    const type = Object.hasOwn(types, key) ? types[key] : undefined;
    if (type === undefined) {
      throw new SimulationError(
        `${where}: "${key}" is not a key.${suggest(key, Object.keys(types), 'They are')}${advice}`,
      );
    }
    const found = Array.isArray(field) ? 'list' : field === null ? 'null' : typeof field;
    if (field !== undefined && type !== 'any' && found !== type) {
      throw new SimulationError(`${where}: "${key}" must be ${type === 'object' ? 'a map' : `a ${type}`}.`);
    }
  }
}
