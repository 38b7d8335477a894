import type { Usage } from './agent';
import type { SagaError } from './errors';
import type { Json, JsonObject } from './json';
import { LIMITS } from './limits';
import type { EnvPart, StepKind } from './plan';
import type { RenderedScript } from './script';
import type { SignalName } from './signals';

export type RowStatus = 'PENDING' | 'RUNNING' | 'AWAITING_HUMAN' | 'COMPLETED' | 'SKIPPED' | 'FAILED' | 'COMPENSATED';

export type UndoStatus = 'PENDING' | 'RUNNING' | 'COMPLETED' | 'FAILED' | 'SKIPPED';

/** Who decided what, when and why. */
export interface Decision {
  kind: SignalName;
  actor: string;
  at: string;
  row?: string;
  gate_id?: string;
  reason?: string;
  /** An answer, or the guidance of a revision. */
  text?: string;
  edited?: boolean;
}

export interface ToolCall {
  name: string;
  arguments: Json;
  /** Clipped: the model saw more. */
  result: string;
  failed?: boolean;
}

/** An action with every expression evaluated. It is fixed before a gate shows it. */
export interface Call {
  arguments: JsonObject;
  prompt?: string;
  /** The script as a person reads it. */
  script?: string;
  run?: RenderedScript;
  env?: Record<string, EnvPart[]>;
  workdir?: string;
}

/** What is recorded alike of a row's work and of its undo. */
export interface Act {
  call?: Call;
  output?: Json;
  error?: SagaError;
  attempts?: number;
  startedAt?: number;
  endedAt?: number;
  usage?: Usage;
  toolCalls?: ToolCall[];
}

/** What a row takes over from the row that it replaces. */
export interface Inheritance {
  /** The `seq` that the idempotency key is made from, if it is not the row's own. */
  keySeq?: number;
  approved?: boolean;
  answer?: string;
  /** A reviewer's guidance so far. */
  guidance?: string[];
  /** It has taken effect, or may have. */
  effect?: boolean;
  /** No attempt has said whether the effect was taken. */
  unknown?: boolean;
}

export interface Position {
  node: number;
  /** The iteration, from 0. It is 0 outside a loop. */
  index: number;
  step: number;
}

/** One number for a node and an iteration, in file order. */
export function placeOf({ node, index }: Pick<Position, 'node' | 'index'>): number {
  return node * (LIMITS.iterations + 1) + index;
}

/** A row as a saga stores it. */
export interface StoredRow extends Position, Act, Inheritance {
  seq: number;
  status: RowStatus;
  superseded?: boolean;
  /** Its work returned a result, whatever became of that. */
  ran?: boolean;
  facts?: Json;
  decisions?: Decision[];
  undo?: Act & { status: UndoStatus };
  /** About how much it weighs as JSON. */
  bytes: number;
}

export interface ActView {
  resolved_arguments: JsonObject | null;
  prompt: string | null;
  script: string | null;
  output: Json;
  error: SagaError | null;
  attempts: number;
  started_at: string | null;
  ended_at: string | null;
  usage: Usage | null;
  tool_calls: ToolCall[];
}

/** One run of one step. */
export interface Row extends ActView {
  id: string;
  step_id: string;
  kind: StepKind;
  loop_id: string | null;
  /** From 1. */
  iteration: number | null;
  forward_seq: number;
  status: RowStatus;
  superseded: boolean;
  decisions: Decision[];
  /** Null if there is nothing to undo. */
  undo: (ActView & { status: UndoStatus }) | null;
}
