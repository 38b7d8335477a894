import type { Segment } from '../../expr';
import { isObject, type Json, type JsonObject } from '../../plan';
import type { Field } from '../source/field';
import { quote, suggest } from '../wording';
import { pointedAt } from './schema';

/** What loading knows of a value. */
export interface Shape {
  /** JSON Schema's type names. Without them, it may be anything. */
  types?: string[];
  fields?: ReadonlyMap<string, () => Shape>;
  /** It has no field but those. */
  closed?: boolean;
  items?: () => Shape;
}

export const UNKNOWN: Shape = {};
export const TEXT: Shape = { types: ['string'] };
export const NUMBER: Shape = { types: ['number'] };
export const FLAG: Shape = { types: ['boolean'] };

export function record(fields: Record<string, Shape>): Shape {
  const entries = Object.entries(fields).map(([name, shape]) => [name, () => shape] as const);
  return { types: ['object'], fields: new Map(entries), closed: true };
}

export function recordOf(names: string[]): Shape {
  return record(Object.fromEntries(names.map((name) => [name, UNKNOWN])));
}

export function aggregateOf(iteration: Shape): Shape {
  return record({ iterations: { types: ['array'], items: () => iteration }, count: NUMBER, last: iteration });
}

const SHELL = record({ ok: FLAG, exitCode: NUMBER, stdout: TEXT, stderr: TEXT, truncated: FLAG });

/** `parsed` is the shape of the object on stdout, under `parse: json`. */
export function shellShape(parsed?: Shape): Shape {
  if (!parsed) return SHELL;
  const fields = new Map([...(parsed.fields ?? []), ...(SHELL.fields ?? [])]);
  const saysMore = fields.size > (SHELL.fields?.size ?? 0);
  return { types: ['object'], fields, closed: parsed.closed && saysMore };
}

const OPENERS = ['patternProperties', 'allOf', 'anyOf', 'oneOf', 'if', 'dependentSchemas', 'dependencies', '$ref'];

/** The schema has been checked, so its references end. Parts are made when first read, since they may recur. */
export function shapeOf(root: JsonObject): Shape {
  const made = new Map<JsonObject, Shape>();
  const of = (schema: Json | undefined): Shape => (isObject(schema) ? made.getOrInsertComputed(schema, make) : UNKNOWN);
  const make = (schema: JsonObject): Shape => {
    const { $ref, properties, required, additionalProperties, unevaluatedProperties } = schema;
    if (typeof $ref === 'string' && !properties) return of(pointedAt(root, $ref));
    const listed = Object.entries(isObject(properties) ? properties : {});
    const demanded = Array.isArray(required) ? required.filter((name) => typeof name === 'string') : [];
    const others = additionalProperties ?? unevaluatedProperties;
    return {
      types: typesOf(schema),
      fields: new Map([
        ...demanded.map((name) => [name, () => UNKNOWN] as const),
        ...listed.map(([name, part]) => [name, () => of(part)] as const),
      ]),
      closed: (others === undefined ? listed.length > 0 : !others) && !OPENERS.some((key) => key in schema),
      items: () => (schema.prefixItems ? UNKNOWN : of(schema.items)),
    };
  };
  const typesOf = ({ type, nullable, anyOf, oneOf }: JsonObject): string[] | undefined => {
    if (type) return [type, nullable ? 'null' : []].flat() as string[];
    const options = anyOf ?? oneOf;
    const each = Array.isArray(options) ? options.map((option) => of(option).types) : [undefined];
    return each.every((types) => types !== undefined) ? [...new Set(each.flat())] : undefined;
  };
  return of(root);
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
};

export function describeTypes(types: string[]): string {
  return types.map((type) => TYPE_WORDS[type] ?? type).join(' or ');
}

/** Follows a path into a shape. Undefined, with the cause reported, where it must lead nowhere. */
export function follow(start: Shape, path: Segment[], owner: string, field: Field): Shape | undefined {
  let shape = start;
  let name = owner;
  for (const { key, span } of path) {
    const { types = ['object', 'array'], fields, closed, items } = shape;
    const known = fields?.get(String(key));
    if (known) shape = known();
    else if (/^-?\d+$/.test(String(key)) && types.includes('array')) shape = items?.() ?? UNKNOWN;
    else if (types.includes('object') && !closed) shape = UNKNOWN;
    else {
      const message = types.includes('object')
        ? `${name} has no field ${quote(key)}.${suggest(String(key), fields?.keys() ?? [], 'It has')}`
        : `${name} is ${describeTypes(types)}, so it has no field ${quote(key)}.`;
      field.report('UNKNOWN_FIELD', message, span);
      return undefined;
    }
    name = quote(key);
  }
  return shape;
}

/** `equals` is strict, so `"true"` where a boolean is read would skip a step without a word. */
export function checkEquals({ types }: Shape, field: Field): void {
  const { value = null } = field;
  const type = Array.isArray(value) ? 'array' : typeof value;
  if (!types || value === null || types.includes(type) || (type === 'number' && types.includes('integer'))) return;
  const contrast = `This is ${describeTypes([type])}, and what it is compared with is ${describeTypes(types)}`;
  field.report('NEVER_EQUAL', `${contrast}, so they are never equal. Check the quotes.`);
}
