import type { Json, JsonObject } from './json';

/** An MCP server of a worker manifest. `${ENV:NAME}` is read on the worker, when it connects. */
export type ToolSource = { name: string } & (
  | { transport: 'stdio'; command: string; args: string[]; env: Record<string, string>; envInherit: string[] }
  | { transport: 'streamable_http' | 'sse'; url: string; headers: Record<string, string> }
);

/** A `kind: worker` manifest, less the prompts, which the loader puts in each step's agent. */
export interface WorkerManifest {
  name: string;
  version: string | null;
  toolSources: ToolSource[];
}

export interface Guardrail {
  deny: string;
  /** Without these, every call of the tool is denied. */
  argsContain?: string[];
  reason?: string;
}

/** Facts read from the last result of one tool. */
export interface ToolFacts {
  tool: string;
  into: string;
  /** Name → JSONPath. */
  fields: Record<string, string>;
}

/** All that a reason step says about its model, but for the prompt. */
export interface Agent {
  /** `provider/name`, or a name given to the plugin. Without it, the worker's `SAGALOOP_MODEL`. */
  model?: string;
  temperature?: number;
  system?: string;
  /** One call with no tools. */
  simple?: boolean;
  tools: string[];
  maxTurns: number;
  guardrails?: Guardrail[];
  facts?: ToolFacts[];
}

export interface Budget {
  turns?: number;
  tokens?: number;
  toolCalls?: number;
  wallSeconds?: number;
  costUsd?: number;
}

export interface Usage {
  turns: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  /** Null once any turn's price is unknown. */
  cost_usd: number | null;
}

export const NO_USAGE: Usage = { turns: 0, tool_calls: 0, input_tokens: 0, output_tokens: 0, cost_usd: 0 };

export function addUsage(a: Usage | null, b: Usage): Usage {
  if (a === null) return { ...b };
  return {
    turns: a.turns + b.turns,
    tool_calls: a.tool_calls + b.tool_calls,
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : a.cost_usd + b.cost_usd,
  };
}

/** One entry of a reason step's conversation. The engine writes `prompt` and `answer`; the executor writes the rest. */
export type Entry =
  | { role: 'prompt'; text: string }
  | { role: 'model'; content: Json }
  | { role: 'tool'; id: string; name: string; arguments: Json; result: string; failed?: boolean; data?: Json }
  | { role: 'note'; text: string; data?: JsonObject }
  /** A person's reply to the `ask_human` call that is next in line. */
  | { role: 'answer'; text: string };
