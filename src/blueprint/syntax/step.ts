import * as z from 'zod';
import { LIMITS } from '../../plan';
import { code, count, data, jsonSchema, names, note, text, wait } from './values';
import { cel, POLICY, UNDO, WORK_KEYS } from './work';

const guard = z.strictObject({
  path: text.describe('A dotted path, such as check.ok or input.region.'),
  equals: data.optional().describe('Holds when the value there is exactly this.'),
  exists: z.boolean().describe('Holds when a value is there, or is not.').optional(),
});

const condition = z
  .union([z.strictObject({ cel }), z.array(guard).min(1)])
  .meta({ title: '{cel: EXPR}, or a list of guards such as [{path: check.ok, equals: true}]' });

const gate = z.strictObject({
  field: text.describe("A dotted path into the step's output."),
  equals: data.describe('The gate acts when the field is exactly this.'),
  action: z.enum(['fail', 'needs_input', 'skip_to']).describe('What happens then.'),
  skip_to: code.describe('The later step to go on from.').optional(),
  message: text.describe('A template, which may read .Output.').optional(),
});

const paths = z.record(z.string(), text);

const toolFacts = z.strictObject({
  tool: text.describe('The tool whose last result is read.'),
  into: text.describe('The name to keep these facts under.'),
  fields: paths.describe('Name → JSONPath into that result.'),
});

export const BUDGET = z
  .strictObject({
    max_turns: count.describe('Calls of a model.'),
    max_tokens: count.describe('Tokens in and out.'),
    max_step_tokens: count.describe('Another name for "max_tokens".'),
    max_tool_calls: z.number().int().min(0).describe('Calls of tools.'),
    max_wall_sec: wait.positive().describe('Seconds.'),
    max_cost_usd: z.number().positive().describe('US dollars. The model must have a known price.'),
  })
  .partial()
  .describe('Caps on what models may spend. Passing one fails the saga, which is then undone.');

export const LOOP_KEYS = {
  foreach: z
    .union([text, z.array(data).max(LIMITS.iterations)])
    .meta({ title: 'a path such as input.files, or a list', description: 'Repeats once for each item.' }),
  until: condition.describe('Repeats until this holds. It is read after each iteration.'),
  while: condition.describe('Repeats as long as this holds. It is read after each iteration.'),
  max_iterations: count.max(LIMITS.iterations).describe('The bound. "until" and "while" need it.'),
  parallel: z.number().int().min(0).describe('How many items of a foreach run at once. Default: 1.'),
  interval_seconds: wait.describe('A durable wait between iterations.'),
  steps: z.array(z.unknown()).min(1).max(LIMITS.bodySteps).describe("The loop's body, run in order."),
};

export const ORDER_KEYS = {
  needs: names.describe('The steps that must finish first. It makes the blueprint a graph.'),
  consumes: names.describe('Needs the steps that produce these.'),
  produces: names.describe('Names that other steps may consume.'),
};

export const APPROVER_KEYS = {
  approvers: z.array(text).min(1).describe('Who may decide: names, and role:ROLE. Default: anyone.'),
  prevent_self_approval: z.boolean().describe('Whoever started the saga may not approve.'),
  min_approvals: count.describe('How many different people must approve. Default: 1.'),
  approval_timeout_seconds: wait.positive().describe('The gate is rejected after this long.'),
};

export const REASON_KEYS = {
  ask_human: z.boolean().describe('Lets the model ask a person. The same as listing it in "tools".'),
  budget: BUDGET,
  max_step_tokens: count.describe('Another name for "budget.max_tokens".'),
  hitl_max_retries: z.number().int().min(0).describe('How often a reviewer may send the output back. Default: 3.'),
};

/** The steps of a body are read one by one, so that a bad one does not hide the others. */
export const STEP = z
  .strictObject({
    id: code.describe('The name that rows and other steps know it by.'),
    name: text.describe('A title for people.'),
    description: note,
    kind: z.enum(['commit', 'reason', 'loop']).describe('If given, it must agree with the step.'),
    when: condition.describe('The step is skipped unless this holds.'),
    ...WORK_KEYS,
    sleep_seconds: wait.describe('A durable wait, as a step of its own.'),
    output_schema: jsonSchema.describe('A JSON Schema that the output must fit, or a file that holds one.'),
    facts: z
      .union([paths, z.array(toolFacts)])
      .describe("Name → JSONPath into the output, or on a reason step a list of facts from tools' results."),
    policy: z.union([POLICY, text]).describe('CEL that must hold before a commit, or after a reason step; or a file.'),
    gates: z.array(gate).describe('Read against the output, after the step.'),
    'continue-on-error': z.boolean().describe("A script's non-zero exit is a result, not a failure."),
    on_crash: z.enum(['retry', 'fail']).describe('If the worker dies. Default: fail for an activity, otherwise retry.'),
    compensation: z.union([UNDO, text]).describe('The undo: an action, or a file that holds one.'),
    requires_approval: z.boolean().describe('Waits for a person before the step.'),
    hitl: z.boolean().describe('Waits for a person: before a commit, and after a reason step.'),
    ...APPROVER_KEYS,
    ...REASON_KEYS,
    ...LOOP_KEYS,
    ...ORDER_KEYS,
  })
  .partial();

export type StepKeys = z.infer<typeof STEP>;
