import * as z from 'zod';
import { code, note, scalar, text } from './values';

export const TOOL_SOURCE = z
  .strictObject({
    transport: z.enum(['stdio', 'streamable_http', 'sse']),
    command: text,
    args: z.array(scalar),
    env: z.record(z.string(), scalar),
    env_inherit: z.array(text),
    url: text,
    headers: z.record(z.string(), scalar),
  })
  .partial()
  .extend({ name: text });

export const MANIFEST = z
  .strictObject({
    kind: z.enum(['worker']),
    name: text,
    version: code,
    namespace: text,
    description: note,
    provider: z.enum(['openai', 'anthropic', 'local']),
    model_name: text,
    temperature: z.number().min(0).max(2),
    system_prompt: z.string(),
    compensation_prompt: z.string(),
    tool_sources: z.array(TOOL_SOURCE),
  })
  .partial();
