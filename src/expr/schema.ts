import type { Ajv2020, ErrorObject, ValidateFunction } from 'ajv/dist/2020';
import { byteSize, LIMITS, type Json, type JsonObject, type Plan } from '../plan';
import { memoBySource } from './memo';

const OPTIONS = { allErrors: true, strict: false, validateFormats: false, validateSchema: false, meta: false };

const compile = memoBySource((source): ValidateFunction => {
  const [schema, useDefaults] = JSON.parse(source) as [JsonObject, boolean];
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- ajv is slow to load, and many runs need none
  const { Ajv2020: Ajv } = require('ajv/dist/2020') as { Ajv2020: typeof Ajv2020 };
  return new Ajv({ ...OPTIONS, useDefaults }).compile(schema);
});

/** Throws if the schema is not one. */
export function compileSchema(schema: JsonObject, useDefaults = false): ValidateFunction {
  return compile(JSON.stringify([schema, useDefaults]));
}

/** Says how a value, called `name`, breaks a schema. Undefined if it fits. */
export function schemaProblem(schema: JsonObject, value: Json, name: string, useDefaults = false): string | undefined {
  const validate = compileSchema(schema, useDefaults);
  if (validate(value)) return undefined;
  return (validate.errors ?? [])
    .slice(0, 10)
    .map((error) => describe(error, name))
    .join('; ');
}

function describe({ instancePath, message, params }: ErrorObject, name: string): string {
  const detail: unknown = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `${name}${instancePath.replaceAll('/', '.')} ${message ?? 'is not valid'}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}

/** Gives a copy of the input with its defaults filled in, or says why a saga cannot start with it. */
export function checkInput(
  { inputSchema }: Pick<Plan, 'inputSchema'>,
  given: Json,
): { input: Json } | { problem: string } {
  const input = inputSchema ? (JSON.parse(JSON.stringify(given)) as Json) : given;
  const problem = inputSchema && schemaProblem(inputSchema, input, 'input', true);
  if (problem) return { problem };
  const bytes = byteSize(input);
  return bytes > LIMITS.valueBytes ? { problem: `input is ${bytes} bytes, and the limit is 1 MiB` } : { input };
}
