import type { Agent, Entry, ToolSource, Usage } from './agent';
import type { SagaError } from './errors';
import type { Json, JsonObject } from './json';
import type { EnvPart } from './plan';
import type { RenderedScript } from './script';

/** One attempt at a row or its undo, or one move of a conversation, with every expression already evaluated. */
export interface Task<J extends Job = Job> {
  sagaId: string;
  row: string;
  seq: number;
  undo?: boolean;
  attempt: number;
  key: string;
  timeoutMs: number;
  job: J;
  outputSchema?: JsonObject;
  /** Text parts are rendered, and are never read for `${NAME}` again. */
  env?: Record<string, EnvPart[]>;
  workdir?: string;
}

export type Job = HandlerJob | ActivityJob | McpJob | ShellJob | ReasonJob;

export interface HandlerJob {
  kind: 'handler';
  name: string;
  arguments: JsonObject;
}

export interface ActivityJob {
  kind: 'activity';
  name: string;
  arguments: JsonObject;
}

export interface McpJob {
  kind: 'mcp';
  tool: string;
  sources: ToolSource[];
  arguments: JsonObject;
}

export interface ShellJob {
  kind: 'shell';
  shell: 'bash' | 'sh';
  script: RenderedScript;
  parseJson?: boolean;
}

/** The conversation travels beside the task, so that history holds each entry once. */
export interface ReasonJob {
  kind: 'reason';
  agent: Agent;
  sources: ToolSource[];
  /** How many entries the conversation has. */
  entries: number;
  /** A cost cap applies, so a model with no known price must be refused. */
  priced?: boolean;
}

/** What any move of a conversation may add. */
export interface Spending {
  entries?: Entry[];
  usage?: Usage;
  /** This move called a tool that may write. */
  wrote?: boolean;
}

export type Outcome =
  /** A script that exits non-zero also completes: the engine decides what that means. */
  | ({ kind: 'completed'; output: Json; facts?: JsonObject } & Spending)
  | ({
      kind: 'failed';
      error: SagaError;
      /** `none`: it reported its own failure. `refused`: it ran, and its result will not do. */
      effect: 'none' | 'refused' | 'unknown';
      /** What it returned all the same, for its undo. */
      output?: Json;
    } & Spending)
  | ({ kind: 'moved'; next: 'model' | 'tool' } & Spending)
  | ({ kind: 'asked'; question: string } & Spending)
  /** Its worker died or shut down under it. */
  | { kind: 'lost'; cause: 'crash' | 'shutdown' }
  /** It never began: it was withdrawn, or reached a worker that lacks what it needs. */
  | { kind: 'unstarted'; lacking?: string };
