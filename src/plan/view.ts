import type { Usage } from './agent';
import type { SagaError } from './errors';
import type { Json, JsonObject } from './json';
import type { Outline } from './outline';
import type { Decision, Row, StoredRow } from './row';
import type { SignalName } from './signals';

export const OPEN_STATUSES = ['RUNNING', 'AWAITING_HUMAN', 'PAUSED', 'COMPENSATING', 'COMPENSATION_FAILED'] as const;
export const CLOSED_STATUSES = ['COMPLETED', 'COMPENSATED', 'FAILED'] as const;

export type SagaStatus = (typeof OPEN_STATUSES)[number] | (typeof CLOSED_STATUSES)[number];

export function isClosed(status: SagaStatus): boolean {
  return CLOSED_STATUSES.some((closed) => closed === status);
}

/** `approval` waits before a step and `review` after a model; `question` is `ask_human`, and `input` is `needs_input`. */
export type GateKind = 'approval' | 'review' | 'question' | 'input';

export interface GateSummary {
  /** A row's id, or a loop's. */
  row: string;
  gate_id: string;
  kind: GateKind;
  /** The question, if there is one. */
  message: string | null;
  approvers: string[] | null;
  opened_at: string;
  expires_at: string | null;
}

export interface Gate extends GateSummary {
  min_approvals: number;
  /** Who has approved so far. */
  approvals: string[];
  arguments: JsonObject | null;
  script: string | null;
  prompt: string | null;
  /** The step's declared environment. `${NAME}` stands for what the worker will read. */
  env: Record<string, string> | null;
  workdir: string | null;
  output: Json;
  /** An answer that waits for more approvals. */
  answer: string | null;
  /** The `state` query left the large fields out, to fit Temporal's limit. `SagaClient` reads them whole. */
  truncated?: boolean;
}

export interface Refusal {
  signal: SignalName;
  row: string | null;
  actor: string | null;
  cause: string;
  at: string;
}

export type LoopStatus = 'pending' | 'running' | 'exited' | 'exhausted' | 'skipped';

export interface LoopState {
  iteration: number;
  max_iterations: number;
  status: LoopStatus;
  usage: Usage | null;
  /** Those made at the loop's own gate. */
  decisions: Decision[];
}

/** The answer to the `state` query. */
export interface SagaState {
  id: string;
  blueprint: string;
  version: string | null;
  status: SagaStatus;
  error: SagaError | null;
  started_by: string | null;
  started_at: string;
  ended_at: string | null;
  gates: Gate[];
  /** The latest 100. */
  refused: Refusal[];
  loops: Record<string, LoopState>;
  usage: Usage | null;
  /** The rows that hold the saga in `COMPENSATION_FAILED`. */
  stuck: { row: string; cause: string }[];
  /** The undos still owed, in the order that they would run: the first 100, and how many in all. */
  remaining_undo: string[];
  remaining_undo_count: number;
  /** The latest 100 resumes and retries. */
  recoveries: Decision[];
  row_count: number;
  /** Rises with every change. */
  revision: number;
}

/** A saga with all its rows, as `show --json` prints it. */
export interface SagaView extends SagaState {
  input: Json;
  /** The latest output of each step, and the aggregate of each finished loop. */
  steps: Record<string, Json>;
  rows: Row[];
}

/** The ids of the chunks that hold one sealed value. */
export type Seal = string[];

/** Rows in the archive, with the ranges of their `seq` and of their `placeOf`. */
export interface SealedPage {
  id: number;
  seqs: [first: number, last: number];
  places: [first: number, last: number];
  seal: Seal;
}

/** All that a client needs to show a saga. Sealed rows are read from the archive. */
export interface SagaRecord {
  format: number;
  state: SagaState;
  outline: Outline;
  input: Json;
  rows: StoredRow[];
  pages: SealedPage[];
}

/** What a saga keeps in its memo, so that lists need no query. */
export interface SagaSummary {
  blueprint: string;
  status: SagaStatus;
  code: SagaError['code'] | null;
  /** As many as fit 8 KiB. */
  gates: GateSummary[];
  gate_count: number;
}

export function bareSummary(
  blueprint: string,
  status: SagaStatus = 'RUNNING',
  code: SagaSummary['code'] = null,
): SagaSummary {
  return { blueprint, status, code, gates: [], gate_count: 0 };
}

export interface Notice {
  /** The same for each delivery of one notice. */
  id: string;
  event: 'gate_opened' | 'paused' | 'undo_failed' | 'ended';
  saga_id: string;
  blueprint: string;
  status: SagaStatus;
  error: SagaError | null;
  at: string;
  gate?: GateSummary;
  stuck?: { row: string; cause: string };
}
