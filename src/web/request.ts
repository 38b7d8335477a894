import type { Context } from 'hono';
import { z } from 'zod';
import { Problem } from './problem';

function parse<T>(schema: z.ZodType<T>, given: unknown): T {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const issues = result.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new Problem(400, 'BAD_REQUEST', issues.join('; '));
}

export function queryOf<S extends z.ZodRawShape>(c: Context, shape: S): z.infer<z.ZodObject<S>> {
  return parse(z.object(shape), c.req.query());
}

/** An unknown key is an error, so that an `actor` in a request is never thought to have counted. */
export async function bodyOf<S extends z.ZodRawShape>(c: Context, shape: S): Promise<z.infer<z.ZodObject<S>>> {
  if (!c.req.header('content-type')?.startsWith('application/json')) {
    throw new Problem(415, 'BAD_REQUEST', 'The body must be sent as application/json.');
  }
  const body = await c.req.json().catch((thrown: unknown) => {
    throw thrown instanceof SyntaxError ? new Problem(400, 'BAD_REQUEST', 'The body is not valid JSON.') : thrown;
  });
  return parse(z.strictObject(shape), body);
}
