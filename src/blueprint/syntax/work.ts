import * as z from 'zod';
import { code, count, data, note, scalar, text, timeout, wait } from './values';

export const cel = code.describe('A CEL expression.');

const argument = z
  .union([
    z.strictObject({
      from: text.describe('A JSONPath, such as $.input.amount. Null when nothing is there.').optional(),
      cel: cel.optional(),
      value: data.optional().describe('Any value, passed as it is.'),
    }),
    z.string(),
    z.number(),
    z.boolean(),
    z.null(),
  ])
  .meta({ title: 'a scalar, {from: JSONPATH}, {cel: EXPR} or, for a list or a map, {value: ...}' });

const allowed = z.array(z.union([text, z.strictObject({ name: text.describe("The tool's name.") })]));

const guardrail = z.strictObject({
  deny: text.describe('The tool to refuse.'),
  args_contain: z.array(text).min(1).describe('Refuse only calls whose arguments hold one of these.').optional(),
  reason: text.describe('What the model is told.').optional(),
});

/** Keys that a blueprint hands down to its steps, and a step to its undo. */
export const SETTING_KEYS = {
  env: z
    .record(z.string(), scalar)
    .nullable()
    .describe("Variables for scripts. Each is a template, and ${NAME} reads the worker's environment."),
  workdir: text.describe("A template: where scripts and tools run, from the worker's directory."),
};

export const SHELL_KEYS = {
  shell: z.enum(['bash', 'sh']).describe('The shell for "run". Default: bash.'),
  parse: z.enum(['json']).describe('Adds the fields of the JSON object on stdout to the output.'),
};

export const AGENT_KEYS = {
  model: text.describe("provider/name. Default: the worker manifest's, then SAGALOOP_MODEL."),
  temperature: z.number().min(0).max(2).describe("The model's temperature."),
  system: text.describe("A system prompt. It follows the worker manifest's."),
  soul: text.describe('Another name for "system".'),
  'agent-adapter': z.enum(['simple', 'react']).describe('"simple" makes one call with no tools. Default: react.'),
  max_turns: count.describe('How many times the model may be called. Default: 30.'),
  guardrails: z.array(guardrail).describe('Tool calls to refuse.'),
};

/** What a step and an undo have in common. */
export const WORK_KEYS = {
  call: text.describe('The handler to call, or the MCP tool when a "worker" is named.'),
  activity: text.describe('An existing Temporal activity, given one argument.'),
  run: code.describe('A shell script. Template values in it stay data.'),
  prompt: text.describe('A template for a model, or the name of a .j2 file.'),
  tools: z
    .union([allowed, z.strictObject({ allow: allowed.describe('The tools, by name.') })])
    .describe('The tools that a model may use. Without a prompt, the one tool to call.'),
  worker: text.describe('The name of a worker manifest in the folder.'),
  worker_version: code.describe("The manifest's version. Default: the highest."),
  with: z.record(z.string(), argument).nullable().describe('The arguments.'),
  retry: z
    .strictObject({
      max_attempts: count.describe('How many tries in all. Default: 1 for a step, and 5 for an undo.').optional(),
      backoff_sec: wait.describe('The wait before the second try. It doubles each time. Default: 1.').optional(),
    })
    .describe('Tries again after a failure.'),
  timeout_seconds: timeout.describe('How long one attempt may take. Default: 600.'),
  timeout_sec: timeout.describe('Another name for "timeout_seconds".'),
  task_queue: text.describe("The Temporal task queue to run on. Default: the saga's."),
  ...SETTING_KEYS,
  ...SHELL_KEYS,
  ...AGENT_KEYS,
};

/** A file of its own may say what it is. */
const LABEL_KEYS = {
  name: text.describe('A label.'),
  version: code.describe('A label.'),
  description: note,
};

export const UNDO = z.strictObject({ ...WORK_KEYS, ...LABEL_KEYS }).partial();

export const POLICY = z.strictObject(LABEL_KEYS).partial().extend({ cel });

export type WorkKeys = Omit<z.infer<typeof UNDO>, keyof typeof LABEL_KEYS>;
