import { randomUUID } from 'node:crypto';
import type {
  LanguageModelV2CallOptions,
  LanguageModelV4,
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4GenerateResult as Generated,
} from '@ai-sdk/provider';
import { byteSize, clip, type Entry, type Json, type ReasonJob, type Task, type Usage } from '../../plan';
import type { Log } from '../handler';
import { parseJson } from '../json';
import { Mask } from '../mask';
import type { Offer } from '../tools/tool';
import { textOf, type Part } from './conversation';
import { providerSecrets, type ChosenModel, type Model } from './models';
import { costOf } from './prices';
import { agentRequest, simpleRequest, wireName } from './request';
import { persist } from './retry';

const BYTES_PER_TOKEN = 4;

export interface Turn {
  parts: Part[];
  usage: Usage;
  /** Why the reply cannot be used. It has been paid for all the same. */
  problem?: string;
}

/** One model call. Throws if there is no reply. */
export async function takeTurn(
  task: Task<ReasonJob>,
  model: ChosenModel,
  entries: Entry[],
  tools: Map<string, Offer>,
  { signal, log }: { signal: AbortSignal; log: Log },
): Promise<Turn> {
  const { agent, priced } = task.job;
  const { provider } = model.listing;
  const request = agent.simple ? simpleRequest(task, entries, provider) : agentRequest(task, entries, tools, provider);
  const loaded = await model.load();
  const reply = await persist(model, () => generate(loaded, { ...request, abortSignal: signal }), {
    signal,
    log,
    timeoutMs: task.timeoutMs,
  });
  const parts = new Mask(providerSecrets().anywhere).json(
    reply.content.flatMap((each) => partOf(each, agent.tools)),
  ) as Part[];
  const usage = usageOf(model, reply, request);
  const blind =
    priced && usage.cost_usd === null ? 'reported no usable token counts, so "max_cost_usd" cannot be kept' : undefined;
  const problem = badEnding(reply, parts) ?? blind;
  return { parts, usage, problem: problem && `the model "${model.name}" ${problem}` };
}

type Reply = Pick<Generated, 'content' | 'finishReason'> & {
  tokens: { input_tokens?: number; output_tokens?: number; cache_read_tokens?: number; cache_write_tokens?: number };
};

/** The versions of the interface agree on all that is sent here. Only the oldest reports in another way. */
async function generate(model: Model, request: CallOptions): Promise<Reply> {
  if (model.specificationVersion === 'v2') {
    const { content, finishReason: raw, usage } = await model.doGenerate(request as LanguageModelV2CallOptions);
    return {
      content: content as Generated['content'],
      finishReason: { unified: raw === 'unknown' ? 'other' : raw, raw },
      tokens: { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens },
    };
  }
  const { content, finishReason, usage } = await (model as LanguageModelV4).doGenerate(request);
  const { total, cacheRead = 0, cacheWrite = 0 } = usage.inputTokens;
  const tokens = {
    input_tokens: total,
    output_tokens: usage.outputTokens.total,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
  };
  return { content, finishReason, tokens };
}

function partOf(content: Generated['content'][number], tools: string[]): Part[] {
  const provider = content.providerMetadata && {
    provider: JSON.parse(JSON.stringify(content.providerMetadata)) as Part['provider'],
  };
  if (content.type === 'reasoning' || (content.type === 'text' && content.text.trim())) {
    return [{ type: content.type, text: content.text, ...provider }];
  }
  if (content.type !== 'tool-call' || content.providerExecuted) return [];
  const { toolCallId, toolName, input } = content;
  const name = tools.find((tool) => wireName(tool) === toolName) ?? toolName;
  const args: Json = parseJson(input.trim() || '{}') ?? input;
  return [{ type: 'call', id: toolCallId || randomUUID(), name, arguments: args, ...provider }];
}

function usageOf(model: ChosenModel, { tokens, content }: Reply, request: CallOptions): Usage {
  const { input_tokens, output_tokens = 0 } = tokens;
  if (input_tokens) return { turns: 1, tool_calls: 0, input_tokens, output_tokens, cost_usd: costOf(model, tokens) };
  // Without counts from the server, a cap on tokens would never be reached.
  const estimate = (value: unknown): number => Math.ceil(byteSize(value) / BYTES_PER_TOKEN);
  return { turns: 1, tool_calls: 0, input_tokens: estimate(request), output_tokens: estimate(content), cost_usd: null };
}

function badEnding({ finishReason: { unified, raw } }: Reply, parts: Part[]): string | undefined {
  if (raw === 'model_context_window_exceeded') return 'was cut off: the conversation has filled its context window';
  if (unified === 'length') return 'was cut off at its limit on output tokens';
  if (unified === 'error') return 'ended its reply with an error';
  return unified === 'content-filter'
    ? `refused to answer: ${clip(textOf(parts), 500) || 'it gave no reason'}`
    : undefined;
}
