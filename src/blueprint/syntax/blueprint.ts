import * as z from 'zod';
import { LIMITS, type JsonObject } from '../../plan';
import { BUDGET, LOOP_KEYS, ORDER_KEYS, STEP } from './step';
import { code, count, jsonSchema, note, text } from './values';
import { SETTING_KEYS } from './work';

const stepsOf = <S extends z.ZodType>(step: S): z.ZodArray<S> =>
  z.array(step).min(1).max(LIMITS.topLevelSteps).describe('The steps, run in order unless one has "needs".');

export const BLUEPRINT = z
  .strictObject({
    name: text.describe("The name that sagas are started by. Default: the file's name."),
    version: code.describe('Several versions may be served. A start that names none takes the highest.'),
    kind: z.enum(['saga']).describe('Tells a blueprint from a worker manifest.'),
    namespace: text.describe('A label, which expressions read as saga.namespace. Default: default.'),
    description: note,
    input_schema: jsonSchema.describe('A JSON Schema that the input must fit. Its defaults are filled in.'),
    ...SETTING_KEYS,
    max_parallel: count.describe('How many steps of a graph run at once. Default: 4.'),
    budget: BUDGET,
    on_failure: z.enum(['compensate', 'pause']).describe('Undo at once, or wait for an operator. Default: compensate.'),
    steps: stepsOf(z.unknown()),
    template: z.unknown().describe('Notes for a catalogue. They are not read.'),
    on: z.unknown().describe('Only workflow_dispatch: a saga is started by a client.'),
  })
  .partial();

/** For editors. It knows every key and its type; which keys go together, and what they refer to, is left to loading. */
export function blueprintJsonSchema(): JsonObject {
  const topOnly = new Set(Object.keys({ ...LOOP_KEYS, ...ORDER_KEYS, sleep_seconds: true }));
  const keys = { ...STEP.shape, id: STEP.shape.id.unwrap() };
  const bodyStep = z.strictObject(Object.fromEntries(Object.entries(keys).filter(([key]) => !topOnly.has(key))));
  const body = z.array(bodyStep).min(1).max(LIMITS.bodySteps).meta({ description: LOOP_KEYS.steps.description });
  const whole = BLUEPRINT.extend({ steps: stepsOf(z.strictObject({ ...keys, steps: body.optional() })) });
  const schema = z.toJSONSchema(whole.meta({ title: 'sagaloop blueprint' }), { target: 'draft-7' });
  return JSON.parse(JSON.stringify(schema)) as JsonObject;
}
