import type { JsonObject, Loop } from '../../plan';
import type { Field } from '../source/field';
import { read } from '../syntax/read';
import { STEP, type StepKeys } from '../syntax/step';
import { quote } from '../wording';
import { aggregateOf, record, recordOf, shapeOf, shellShape, TEXT, UNKNOWN, type Shape } from './shape';

export const MODES = ['foreach', 'until', 'while'] as const;

export interface Written {
  id: string;
  field: Field;
  keys: StepKeys;
}

export interface StepOutline extends Written {
  index: number;
  outputSchema?: JsonObject;
  output: Shape;
  facts: Shape;
}

export interface NodeOutline extends Written {
  index: number;
  body: StepOutline[];
  byId: Map<string, StepOutline>;
  /** A loop that does not say how it repeats has no mode. */
  loop?: { mode?: Loop['mode']; ids: Loop['ids']; aggregate: Shape };
}

/** A step, or without one, the aggregate of a loop. */
export interface Target {
  node: NodeOutline;
  step?: StepOutline;
}

/** Every step's id, place and output, gathered before any expression is read, since one may look ahead. */
export interface Outline {
  nodes: NodeOutline[];
  /** Top-level ids, and those that `kind: loop` blocks export. */
  targets: Map<string, Target>;
  /** A loop's body was refused whole, so an id that is not known may be one of its. */
  partial: boolean;
}

type SchemaOf = (field: Field) => JsonObject | undefined;

export function outlineOf(steps: Field, schemaOf: SchemaOf): Outline {
  const nodes = readSteps(steps).map((written, index) => nodeOf(written, index, schemaOf));
  const targets = new Map<string, Target>();
  for (const node of nodes) {
    claim(targets, node, node.loop ? { node } : { node, step: node.body[0] });
    if (node.loop?.ids === 'exported') for (const step of node.body) claim(targets, step, { node, step });
  }
  for (const node of nodes.filter(({ loop }) => loop?.ids === 'local')) {
    for (const step of node.body) {
      if (targets.has(step.id) || node.byId.get(step.id) !== step) reportDuplicate(step);
    }
  }
  return { nodes, targets, partial: nodes.some(({ field, keys }) => !keys.steps && !field.lacks('steps')) };
}

function claim(targets: Map<string, Target>, written: Written, target: Target): void {
  if (targets.has(written.id)) reportDuplicate(written);
  else targets.set(written.id, target);
}

function reportDuplicate({ id, field, keys }: Written): void {
  if (keys.id !== undefined) field.at('id').report('DUPLICATE_ID', `Another step is named ${quote(id)}. Rename one.`);
}

function readSteps(list: Field): Written[] {
  return (Array.isArray(list.value) ? list.value : []).flatMap((_, index) => {
    const field = list.at(index);
    const keys = read(field, STEP);
    if (!keys) return [];
    checkId(field, keys.id);
    return [{ id: keys.id ?? '', field, keys }];
  });
}

function checkId(field: Field, id: string | undefined): void {
  if (id === undefined) {
    if (field.lacks('id')) field.report('MISSING_KEY', 'A step needs an "id", which its rows are named by.');
  } else if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]{0,99}$/u.test(id)) {
    field.at('id').report('BAD_ID', 'An id is up to 100 letters, digits, "_" and "-". Put a title under "name".');
  } else if (['input', 'item', 'index', '__proto__'].includes(id)) {
    field.at('id').report('BAD_ID', `${quote(id)} has a meaning of its own in a path. Choose another id.`);
  }
}

function nodeOf(written: Written, index: number, schemaOf: SchemaOf): NodeOutline {
  const { field, keys } = written;
  const mode = field.oneOf(MODES, 'A step repeats in one way.');
  const hasBody = field.has('steps');
  const inner = hasBody ? (keys.steps ? readSteps(field.at('steps')) : []) : [written];
  const body = inner.map((step, at) => stepOf(step, at, schemaOf));
  const byId = new Map(body.toReversed().map((step) => [step.id, step]));
  if (!mode && !hasBody) return { ...written, index, body, byId };

  const ids = hasBody ? (keys.kind === 'loop' ? 'exported' : 'local') : 'self';
  const outputs = Object.fromEntries(body.map(({ id, output }) => [id, output]));
  const iteration = hasBody && keys.steps ? record(outputs) : (body[0]?.output ?? UNKNOWN);
  return { ...written, index, body, byId, loop: { mode, ids, aggregate: aggregateOf(iteration) } };
}

function stepOf(written: Written, index: number, schemaOf: SchemaOf): StepOutline {
  const { field, keys } = written;
  const outputSchema = keys.output_schema === undefined ? undefined : schemaOf(field.at('output_schema'));
  const output = outputOf(written, outputSchema && shapeOf(outputSchema));
  const named = Array.isArray(keys.facts)
    ? record(Object.fromEntries(keys.facts.map(({ into, fields }) => [into, recordOf(Object.keys(fields))])))
    : keys.facts && recordOf(Object.keys(keys.facts));
  return { ...written, index, outputSchema, output, facts: named ?? (field.has('facts') ? UNKNOWN : output) };
}

function outputOf({ field, keys }: Written, declared: Shape | undefined): Shape {
  if (field.has('run')) return shellShape(field.has('parse') ? (declared ?? UNKNOWN) : undefined);
  if (field.has('output_schema')) return declared ?? UNKNOWN;
  if (field.has('sleep_seconds')) return record({});
  return keys['agent-adapter'] === 'simple' ? record({ summary: TEXT }) : UNKNOWN;
}
