import { pointedAt } from '../../blueprint/check/schema';
import type { Reference, Scope } from '../../expr';
import { childOf } from '../../expr/json';
import { clip, isObject, type Json, type JsonObject } from '../../plan';
import type { Demand } from './demand';

const LABEL = /‹[^‹›]*›/g;

/** A schema may recur or fan out, and there may be 98,901 rows of it. Past these, only what is read is spelled out. */
const MAX_DEPTH = 4;
const MAX_PARTS = 200;
const MAX_LABELS = 200_000;

/** Makes the values that stand for what a dry run cannot know, and knows them again wherever they turn up. */
export class Placeholders {
  private readonly labels = new Set<string>();
  private readonly invented = new WeakSet<object>();
  private readonly holding = new WeakMap<object, boolean>();
  /** The loops whose number of iterations is supposed. */
  readonly loops = new Set<string>();

  label(name: string): string {
    const label = `‹${clip(name.replace(/[‹›\s]+/g, ' ').trim(), 300)}›`;
    this.labels.add(label);
    return label;
  }

  /** Marks a whole object or list as made up, so that even what it lacks is not known. */
  adopt<T extends object>(value: T): T {
    this.invented.add(value);
    return value;
  }

  /** A value in the shape of its schema and of what reads it, with a label at each leaf. */
  invent(name: string, root: JsonObject = {}, demand?: Demand): Json {
    let parts = 0;
    const make = (path: string, given: Json | undefined, read: Demand | undefined, depth: number): Json => {
      const spare = depth <= MAX_DEPTH && ++parts <= MAX_PARTS && this.labels.size < MAX_LABELS;
      const schemas = spare || read ? partsOf(root, given) : [];
      if (read?.item ?? schemas.some(({ type }) => [type].flat().includes('array'))) {
        const items = schemas.find((schema) => schema.items)?.items;
        const length = read?.length ?? 1;
        return this.adopt(Array.from({ length }, (_, at) => make(`${path}[${at}]`, items, read?.item, depth + 1)));
      }
      const declared = schemas.map(({ properties }) => properties).filter(isObject);
      const listed = spare ? declared.flatMap((fields) => Object.keys(fields)).slice(0, MAX_PARTS) : [];
      const keys = new Set([...listed, ...(read?.fields.keys() ?? [])]);
      if (keys.size === 0) return this.label(path);
      const field = (key: string): Json => {
        const schema = declared.find((fields) => Object.hasOwn(fields, key))?.[key];
        return make(`${path}.${key}`, schema, read?.fields.get(key), depth + 1);
      };
      return this.adopt(Object.fromEntries([...keys].map((key) => [key, field(key)])));
    };
    return make(name, root, demand, 0);
  }

  /** Whether any part of a value is not known. */
  within(value: Json | undefined): boolean {
    if (typeof value === 'string')
      return value.includes('‹') && !!value.match(LABEL)?.some((it) => this.labels.has(it));
    if (typeof value !== 'object' || value === null) return false;
    if (this.invented.has(value)) return true;
    const holds = this.holding.get(value) ?? Object.values(value).some((part) => this.within(part));
    this.holding.set(value, holds);
    return holds;
  }

  /** Whether a reference reads anything that is not known. */
  readBy({ root, path }: Reference, scope: Scope): boolean {
    const keys = path.map(({ key }) => key);
    const [id, view] = keys;
    switch (root) {
      case 'steps':
        if (id === undefined) return Object.keys(scope.steps).some((each) => this.inResult(scope, each, 'output', []));
        return this.inResult(scope, String(id), view === 'facts' ? 'facts' : 'output', keys.slice(2));
      case 'loops':
        if (id === undefined) return this.loops.size > 0;
        return view !== 'max_iterations' && id !== scope.loop?.id && this.loops.has(String(id));
      default:
        return this.at(scope[root], keys);
    }
  }

  /** Whether a list's length is not known, though its items may not be either. */
  hidesLength(list: Json | undefined): boolean {
    return Array.isArray(list) ? this.invented.has(list) : this.within(list);
  }

  private inResult({ steps }: Scope, id: string, view: 'output' | 'facts', keys: (string | number)[]): boolean {
    const result = Object.hasOwn(steps, id) ? steps[id] : undefined;
    if (!result) return false;
    // A step that repeats itself goes by the id of its loop.
    const counted = this.loops.has(id) && (keys[0] === 'count' || keys[0] === 'iterations');
    return counted || this.isWhole(result.output) || this.at(result[view], keys);
  }

  private at(start: Json | undefined, keys: (string | number)[]): boolean {
    let value = start;
    for (const key of keys) {
      if (this.isWhole(value)) return true;
      value = childOf(value, Array.isArray(value) ? key : String(key));
    }
    return this.within(value);
  }

  private isWhole(value: Json | undefined): boolean {
    return typeof value === 'object' && value !== null ? this.invented.has(value) : this.within(value);
  }
}

/** A schema, and those that it refers to or combines. */
function partsOf(root: JsonObject, schema: Json | undefined, found = new Set<JsonObject>()): JsonObject[] {
  if (isObject(schema) && !found.has(schema)) {
    found.add(schema);
    const { $ref, allOf, anyOf, oneOf } = schema;
    const others = [typeof $ref === 'string' ? pointedAt(root, $ref) : undefined, allOf, anyOf, oneOf].flat();
    for (const other of others) partsOf(root, other, found);
  }
  return [...found];
}
