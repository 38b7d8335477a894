import * as z from 'zod';
import { isObject, type Json } from '../../plan';
import type { Field } from '../source/field';
import { listOf, nearest, quote } from '../wording';
import { DATA, FOREIGN_KEYS } from './values';

/**
 * Checks a field against a schema, and reports every fault. Unlike `schema.parse`, it keeps what is sound:
 * a map loses only its bad keys, so that the rest of it can still be checked.
 */
export function read<S extends z.ZodType>(field: Field, schema: S): z.infer<S> | undefined {
  return readAny(field, schema) as z.infer<S> | undefined;
}

function readAny(field: Field, schema: z.core.$ZodType): unknown {
  const { value } = field;
  if (value === undefined) return undefined;
  if (schema instanceof z.ZodOptional) return readAny(field, schema.unwrap());
  if (schema instanceof z.ZodNullable) return value === null ? undefined : readAny(field, schema.unwrap());
  if (schema instanceof z.ZodUnknown) return DATA.has(schema) ? readData(field) : value;
  if (schema instanceof z.ZodUnion) return readUnion(field, schema, value);
  if (schema instanceof z.ZodString && (typeof value === 'number' || typeof value === 'boolean')) {
    return readLeaf(field, schema, field.written);
  }
  if (!takes(schema, value)) return refuse(field, schema);
  if (schema instanceof z.ZodObject) return readObject(field, schema);
  if (schema instanceof z.ZodRecord) return readRecord(field, schema);
  if (schema instanceof z.ZodArray) return readList(field, schema, value as Json[]);
  return readLeaf(field, schema, value);
}

/** The options of a union differ in kind, so the value itself says which one was meant. */
function readUnion(field: Field, schema: z.ZodUnion, value: Json): unknown {
  const option = schema.options.find((each) => takes(each, value));
  if (!option) return refuse(field, schema);
  if (option instanceof z.ZodObject && schema.meta()?.title) {
    const written = Object.keys(value as object);
    const foreign = (key: string): boolean => nearest(key, Object.keys(option.shape)) === undefined;
    if (written.length > 0 && written.every(foreign)) return refuse(field, schema);
  }
  if (typeof value !== 'object') readData(field);
  return readAny(field, option);
}

function readObject(field: Field, { shape }: z.ZodObject): unknown {
  const known = Object.keys(shape);
  const written = Object.keys(field.value as object);
  const entries = written.flatMap((key) => {
    if (Object.hasOwn(shape, key)) return entryOf(key, readAny(field.at(key), shape[key] as z.ZodType));
    reportUnknown(field, key, known);
    return [];
  });
  const result = Object.fromEntries(entries);
  const lacking = known.filter((key) => !(shape[key] instanceof z.ZodOptional) && !Object.hasOwn(result, key));
  for (const key of lacking.filter((each) => field.lacks(each))) {
    field.report('MISSING_KEY', `${field.label} needs ${quote(key)}: ${expected(shape[key] as z.ZodType)}.`);
  }
  return lacking.length > 0 ? undefined : result;
}

function reportUnknown(field: Field, key: string, known: string[]): void {
  const foreign = FOREIGN_KEYS.get(key);
  const meant = foreign !== undefined && known.includes(foreign) ? foreign : nearest(key, known);
  const choices =
    known.length > 16 ? 'Remove it, or see docs/blueprints.md.' : `The keys are ${listOf(known, 'and', 16)}.`;
  const advice = meant === undefined ? choices : `Did you mean ${quote(meant)}?`;
  field.at(key).reportKey('UNKNOWN_KEY', `The key ${quote(key)} is not supported here. ${advice}`);
  if (meant !== undefined) field.excuse(meant);
}

function readRecord(field: Field, { valueType }: z.ZodRecord): unknown {
  const keys = Object.keys(field.value as object);
  return Object.fromEntries(keys.flatMap((key) => entryOf(key, readAny(field.at(key), valueType))));
}

function entryOf(key: string, value: unknown): [string, unknown][] {
  return value === undefined ? [] : [[key, value]];
}

function readList(field: Field, schema: z.ZodArray, value: Json[]): unknown {
  const { length } = value;
  const issue = schema.safeParse(value).error?.issues.find(({ path }) => path.length === 0);
  if (issue) {
    if (issue.code !== 'too_big') field.report('BAD_VALUE', `${field.label} is empty. Give it at least one item.`);
    else
      field.report(
        'LIMIT_EXCEEDED',
        `${field.label} has ${length} items, and the limit is ${issue.maximum}. Split it up.`,
      );
    return undefined;
  }
  const items = Array.from({ length }, (_, index) => readAny(field.at(index), schema.element));
  return items.includes(undefined) ? undefined : items;
}

function readLeaf(field: Field, schema: z.core.$ZodType, value: unknown): unknown {
  return z.safeParse(schema, value).success ? value : refuse(field, schema);
}

function readData(field: Field): unknown {
  const { inexact } = field;
  inexact?.report('BAD_VALUE', `As a number, ${inexact.written ?? ''} would not arrive as it is written. Quote it.`);
  return field.value;
}

/** Whether the value is of the kind that the schema is about, fitting or not. */
function takes(schema: z.core.$ZodType, value: Json): boolean {
  if (schema instanceof z.ZodObject || schema instanceof z.ZodRecord) return isObject(value);
  if (schema instanceof z.ZodArray) return Array.isArray(value);
  if (schema instanceof z.ZodUnion) return schema.options.some((option) => takes(option, value));
  if (schema instanceof z.ZodNull) return value === null;
  return typeof value === (schema instanceof z.ZodEnum ? 'string' : schema._zod.def.type);
}

function refuse(field: Field, schema: z.core.$ZodType): unknown {
  const { value = null } = field;
  const near = schema instanceof z.ZodEnum && typeof value === 'string' && nearest(value, schema.options.map(String));
  const advice = near ? ` Did you mean ${quote(near)}?` : '';
  field.report('BAD_VALUE', `${field.label} must be ${expected(schema)}, but it is ${found(value)}.${advice}`);
  return undefined;
}

function found(value: Json): string {
  if (value === null || value === '') return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? `the text ${quote(value)}` : String(value);
}

function expected(schema: z.core.$ZodType): string {
  const title = z.globalRegistry.get(schema)?.title;
  if (title !== undefined) return title;
  if (schema instanceof z.ZodUnion) return schema.options.map(expected).join(', or ');
  if (schema instanceof z.ZodEnum) return listOf(schema.options.map(String), 'or');
  if (schema instanceof z.ZodObject) {
    const keys = Object.keys(schema.shape);
    return keys.length > 5 ? 'a map of keys and values' : `{${keys.join(', ')}}`;
  }
  if (schema instanceof z.ZodArray) return 'a list';
  if (schema instanceof z.ZodRecord) return 'a map';
  if (schema instanceof z.ZodBoolean) return 'true or false';
  if (schema instanceof z.ZodNumber) {
    const { type, minimum, maximum, exclusiveMinimum } = z.toJSONSchema(schema);
    const least = typeof exclusiveMinimum !== 'number' ? `from ${minimum ?? 0}` : `above ${exclusiveMinimum}`;
    const most = maximum === undefined || maximum >= Number.MAX_SAFE_INTEGER ? '' : ` up to ${maximum}`;
    return `a ${type === 'integer' ? 'whole ' : ''}number ${least}${most}`;
  }
  return schema instanceof z.ZodString ? 'text' : 'any value';
}
