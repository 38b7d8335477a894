import { createHash } from 'node:crypto';
import type {
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4FunctionTool as FunctionTool,
  LanguageModelV4Message as Message,
  LanguageModelV4ToolResultPart as ResultPart,
} from '@ai-sdk/provider';
import { isObject, type Entry, type JsonObject, type ReasonJob, type Task } from '../../plan';
import { schemaOf, type Offer } from '../tools/tool';
import { ASK_HUMAN, exchangesOf, partsOf, SUBMIT, type Part } from './conversation';

/** Anthropic caches the prompt up to each such mark. Other providers ignore it. */
const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** Schemas are checked here, because a provider's strict mode takes only some. History holds the conversation. */
const PROVIDER_OPTIONS = { openai: { strictJsonSchema: false, store: false }, local: { strictJsonSchema: false } };

const QUESTION: Offer = {
  description: 'Asks a person a question, and gives their answer. It may take long: ask only what you cannot find out.',
  schema: schemaOf({ question: { type: 'string' } }),
};

/** One turn of an agent. */
export function agentRequest(
  task: Task<ReasonJob>,
  entries: Entry[],
  tools: Map<string, Offer>,
  provider: string,
): CallOptions {
  const { agent } = task.job;
  const offers = new Map(tools);
  if (agent.tools.includes(ASK_HUMAN)) offers.set(ASK_HUMAN, QUESTION);
  offers.set(SUBMIT, {
    description:
      'Ends the task. Its arguments are your result, a JSON object that is not empty. Also known as _submit.',
    schema: task.outputSchema ?? { properties: { summary: { type: 'string' } }, additionalProperties: true },
  });
  const system = systemMessage(agent.system, `When you have finished, call ${SUBMIT} with your result.`);
  const prompt = [system, ...messagesOf(entries)];
  for (const message of [system, prompt.at(-1) ?? system]) message.providerOptions = CACHED;
  return {
    prompt,
    temperature: agent.temperature,
    tools: [...offers].map(([name, offer]) => functionTool(name, offer, provider)),
    toolChoice: { type: entries.at(-1)?.role === 'note' ? 'required' : 'auto' },
    providerOptions: PROVIDER_OPTIONS,
  };
}

/** The only call of `agent-adapter: simple`. */
export function simpleRequest({ job, outputSchema }: Task<ReasonJob>, entries: Entry[], provider: string): CallOptions {
  const format =
    outputSchema && `Reply with only a JSON object that fits this schema:\n${JSON.stringify(outputSchema)}`;
  const system = systemMessage(job.agent.system, format);
  return {
    prompt: [...(system.content ? [system] : []), ...messagesOf(entries)],
    temperature: job.agent.temperature,
    // Anthropic's JSON mode closes every object, so it would empty one whose fields the schema leaves open.
    responseFormat:
      format && provider !== 'anthropic' ? { type: 'json', schema: objectSchema(outputSchema) } : undefined,
    providerOptions: PROVIDER_OPTIONS,
  };
}

/** Providers allow less in a tool's name than MCP does. */
export function wireName(name: string): string {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, '_').slice(0, 55)}_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
}

function systemMessage(...texts: (string | undefined)[]): Message {
  return { role: 'system', content: texts.filter(Boolean).join('\n\n') };
}

/** Providers refuse these at the top of a schema. */
const COMBINATORS = ['oneOf', 'anyOf', 'allOf', 'enum', 'not'];

function objectSchema(schema: JsonObject): JsonObject {
  const kept = Object.entries(schema).filter(([key]) => !COMBINATORS.includes(key));
  return { properties: {}, ...Object.fromEntries(kept), type: 'object' };
}

function functionTool(name: string, { description = '', schema }: Offer, provider: string): FunctionTool {
  const whole = COMBINATORS.some((key) => key in schema) ? `\nThe arguments must fit: ${JSON.stringify(schema)}` : '';
  return {
    type: 'function',
    name: wireName(name),
    description: description + whole,
    inputSchema: objectSchema(schema),
    // OpenAI's Responses API is strict unless told otherwise, and then makes every field required.
    strict: provider === 'openai' ? false : undefined,
  };
}

function messagesOf(entries: Entry[]): Message[] {
  const calls = new Map<Entry | undefined, Part & { type: 'call' }>(
    exchangesOf(entries).map(({ call, result }) => [result, call]),
  );
  const messages: Message[] = [];
  for (const entry of entries) {
    const call = calls.get(entry);
    if (entry.role === 'model') {
      const content = partsOf(entry).map(assistantPart);
      if (content.length > 0) messages.push({ role: 'assistant', content });
    } else if (call) {
      const value = entry.role === 'tool' ? entry.result : entry.text;
      const type = entry.role === 'tool' && entry.failed ? 'error-text' : 'text';
      const output = { type, value: value.trim() ? value : '(empty)' } as const;
      const part: ResultPart = { type: 'tool-result', toolCallId: call.id, toolName: wireName(call.name), output };
      const last = messages.at(-1);
      if (last?.role === 'tool') last.content.push(part);
      else messages.push({ role: 'tool', content: [part] });
    } else if (entry.role !== 'tool') {
      messages.push({ role: 'user', content: [{ type: 'text', text: entry.text }] });
    }
  }
  return messages;
}

function assistantPart(part: Part): (Message & { role: 'assistant' })['content'][number] {
  const providerOptions = part.provider;
  if (part.type !== 'call') return { type: part.type, text: part.text, providerOptions };
  const input = isObject(part.arguments) ? part.arguments : {};
  return { type: 'tool-call', toolCallId: part.id, toolName: wireName(part.name), input, providerOptions };
}
