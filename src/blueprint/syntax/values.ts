import * as z from 'zod';

/** Marks values that are passed on as they are, so that a number in them must survive as JSON. */
export const DATA = new Set<z.core.$ZodType>();

export const data = z.unknown();
DATA.add(data);

/** Wherever text is wanted, a bare number or boolean is read as it was written. Here editors are told so too. */
export const scalar = z.string().meta({ type: ['string', 'number', 'boolean'] });

export const text = z.string().regex(/\S/);
export const code = text.meta({ type: ['string', 'number', 'boolean'] });
export const note = z.string().nullable().describe('A note for readers.');
export const count = z.number().int().min(1);
export const names = z.union([text, z.array(text)]);

/** Ten years: well inside what Temporal's timers take. */
export const wait = z.number().min(0).max(315_360_000);

/** A worker enforces time-outs with a timer of Node's, and those hold less than 25 days. */
export const timeout = z.number().positive().max(2_000_000);

export const jsonSchema = z.union([z.record(z.string(), z.unknown()), text]).meta({
  title: 'a JSON Schema, or the name of a file that holds one',
});

/** Keys that people bring from other tools, and ours for the same thing. */
export const FOREIGN_KEYS = new Map([
  ['if', 'when'],
  ['condition', 'when'],
  ['depends_on', 'needs'],
  ['after', 'needs'],
  ['undo', 'compensation'],
  ['compensate', 'compensation'],
  ['rollback', 'compensation'],
  ['timeout', 'timeout_seconds'],
  ['retries', 'retry'],
  ['attempts', 'max_attempts'],
  ['backoff', 'backoff_sec'],
  ['backoff_seconds', 'backoff_sec'],
  ['script', 'run'],
  ['command', 'run'],
  ['handler', 'call'],
  ['args', 'with'],
  ['arguments', 'with'],
  ['inputs', 'input_schema'],
  ['input', 'input_schema'],
  ['cwd', 'workdir'],
  ['working-directory', 'workdir'],
  ['jobs', 'steps'],
  ['sleep', 'sleep_seconds'],
  ['interval', 'interval_seconds'],
  ['approval', 'requires_approval'],
  ['system_prompt', 'system'],
]);
