import { unescape } from 'node:querystring';
import { compileSchema } from '../../expr/schema';
import { isObject, messageOf, type Json, type JsonObject } from '../../plan';
import { sentenceOf } from '../problem';
import type { Field } from '../source/field';
import { nearest, quote, suggest } from '../wording';
import { INTRICATE, KEYWORDS, PLAIN_KINDS, TYPES } from './keywords';

/**
 * Gives a JSON Schema in the 2020-12 spelling, or undefined if it has faults. They are found here, and not by the
 * validator's meta-schema, which is slow to compile and has no lines to point at.
 */
export function checkSchema(field: Field): JsonObject | undefined {
  if (!isObject(field.value)) {
    field.report('BAD_SCHEMA', 'A JSON Schema is a map, such as {type: object}.');
    return undefined;
  }
  const reader = new SchemaReader();
  const schema = reader.schema(field) as JsonObject;
  reader.checkReferences(schema);
  if (reader.faulty) return undefined;
  if (reader.vouches) return schema;
  try {
    compileSchema(schema);
    return schema;
  } catch (error) {
    field.report('BAD_SCHEMA', `This schema cannot be used: ${messageOf(error)}.`);
    return undefined;
  }
}

/** What a reference of the form `#/a/b` points at. */
export function pointedAt(root: JsonObject, reference: string): Json | undefined {
  if (!isPointer(reference)) return undefined;
  let here: Json | undefined = root;
  for (const part of reference.split('/').slice(1)) {
    const key = unescape(part).replaceAll('~1', '/').replaceAll('~0', '~');
    here = typeof here === 'object' && here && Object.hasOwn(here, key) ? (here as JsonObject)[key] : undefined;
  }
  return here;
}

function isPointer(reference: string): boolean {
  return /^#(\/|$)/.test(reference);
}

class SchemaReader {
  faulty = false;
  /** It knows every way in which these keywords can be wrong, so the validator, slow to load, need not be asked. */
  vouches = true;
  private readonly references = new Map<JsonObject, Field>();

  schema(field: Field): Json {
    const { value = null } = field;
    if (typeof value === 'boolean') return value;
    if (!isObject(value)) return this.refuse(field, `${field.label} must be a schema, such as {type: string}.`);
    // Draft-07 writes a tuple as a list under `items`, and the rest as `additionalItems`.
    const tuple = Array.isArray(value.items);
    const entries = Object.keys(value).flatMap((key): [string, Json][] => {
      const name = (tuple && TUPLE_KEYS.get(key)) || key;
      return key === '$schema' ? [] : [[name, this.keyword(name, field.at(key))]];
    });
    const schema = Object.fromEntries(entries);
    if (typeof schema.$ref === 'string') this.references.set(schema, field.at('$ref'));
    return schema;
  }

  checkReferences(root: JsonObject): void {
    const targetOf = ({ $ref }: JsonObject): Json | undefined =>
      typeof $ref === 'string' ? pointedAt(root, $ref) : undefined;
    const ends = new Map<JsonObject, boolean>();
    const comesToEnd = (schema: Json | undefined, depth: number): boolean => {
      if (!isObject(schema)) return true;
      if (!ends.has(schema)) {
        ends.set(schema, false);
        const same = [targetOf(schema), ...IN_PLACE.flatMap((key) => schema[key])];
        ends.set(schema, depth < 100 && same.every((next) => comesToEnd(next, depth + 1)));
      }
      return ends.get(schema) === true;
    };
    for (const [schema, field] of this.references) {
      const reference = schema.$ref as string;
      const target = targetOf(schema);
      if (!reference.startsWith('#') && root.$id === undefined) {
        this.refuse(field, 'A "$ref" must stay inside its schema. Put what it names under "$defs".');
      } else if (isPointer(reference) && !isObject(target) && typeof target !== 'boolean') {
        const near = nearest(reference, definitionsOf(root));
        const advice = near === undefined ? 'Define it under "$defs".' : `Did you mean ${quote(near)}?`;
        this.refuse(field, `There is no schema at ${quote(reference)}. ${advice}`);
      } else if (!comesToEnd(schema, 0)) {
        this.refuse(field, 'This "$ref" never ends. A schema may recur only under "properties" or "items".');
      }
    }
  }

  private keyword(name: string, field: Field): Json {
    const { value = null } = field;
    const kind = KEYWORDS.get(name);
    this.vouches &&= kind !== undefined && !INTRICATE.includes(name);
    switch (kind) {
      case undefined: {
        const near = nearest(name, KEYWORDS.keys());
        if (near) field.reportKey('NO_EFFECT', `JSON Schema ignores ${quote(name)}. Did you mean ${quote(near)}?`);
        return value;
      }
      case 'any':
        return value;
      case 'refused':
        return this.refuse(field, `${quote(name)} is not supported in a schema. Remove it.`);
      case 'schema':
        return this.schema(field);
      case 'schemas':
        if (!Array.isArray(value) || value.length === 0) return this.refuse(field, `${field.label} must list schemas.`);
        return value.map((_, index) => this.schema(field.at(index)));
      case 'named':
        return this.named(name, field);
      case 'type':
        if (!Array.isArray(value)) return this.type(field);
        if (value.length === 0) return this.refuse(field, '"type" must name at least one type.');
        return value.map((_, index) => this.type(field.at(index)));
      case 'pattern':
        return typeof value === 'string' ? this.pattern(value, field) : this.refuse(field, '"pattern" must be text.');
      default: {
        const { fits, words } = PLAIN_KINDS[kind];
        return fits(value) ? value : this.refuse(field, `${field.label} must be ${words}.`);
      }
    }
  }

  private named(keyword: string, field: Field): Json {
    if (!isObject(field.value)) return this.refuse(field, `${field.label} must be a map of names to schemas.`);
    const entries = Object.entries(field.value).map(([name, part]): [string, Json] => {
      if (keyword === 'patternProperties') this.pattern(name, field.at(name));
      return [name, keyword === 'dependencies' && Array.isArray(part) ? part : this.schema(field.at(name))];
    });
    return Object.fromEntries(entries);
  }

  private type(field: Field): Json {
    // YAML reads the bare word as null, which is what its writer meant.
    const name = field.value === null && field.written === 'null' ? 'null' : field.value;
    if (typeof name === 'string' && TYPES.includes(name)) return name;
    const given = typeof name === 'string' ? name : JSON.stringify(name);
    return this.refuse(field, `There is no type ${quote(given)}.${suggest(given, TYPES, 'The types are')}`);
  }

  private pattern(source: string, field: Field): Json {
    try {
      new RegExp(source, 'u');
      return source;
    } catch (error) {
      return this.refuse(field, sentenceOf(error));
    }
  }

  private refuse(field: Field, message: string): null {
    this.faulty = true;
    field.report('BAD_SCHEMA', message);
    return null;
  }
}

const TUPLE_KEYS = new Map([
  ['items', 'prefixItems'],
  ['additionalItems', 'items'],
]);

/** These apply to the same value as their parent, so a cycle through them consumes nothing. */
const IN_PLACE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];

function definitionsOf(root: JsonObject): string[] {
  return ['$defs', 'definitions'].flatMap((key) => {
    const definitions = root[key];
    return isObject(definitions) ? Object.keys(definitions).map((name) => `#/${key}/${name}`) : [];
  });
}
