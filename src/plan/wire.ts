import type { Entry } from './agent';
import type { SagaError } from './errors';
import type { Json, JsonObject } from './json';
import type { Outline } from './outline';
import type { Plan } from './plan';
import type { Receipt, StartRequest } from './signals';
import type { Outcome, Task } from './task';
import type { Notice, SagaRecord, SagaStatus, SagaSummary, Seal } from './view';

export const WORKFLOWS = { saga: 'saga', chunk: 'sagaloopChunk', catalog: 'sagaloopCatalog' } as const;

export const QUERIES = {
  state: 'state',
  part: 'sagaloop.part',
  receipt: 'sagaloop.receipt',
  preview: 'sagaloop.preview',
} as const;

/** An activity sends this to its own saga. */
export const OVERDUE_SIGNAL = 'sagaloop.overdue';

/** Keyword search attributes, which are set only if the namespace has both. */
export const SEARCH_ATTRIBUTES = { blueprint: 'SagaBlueprint', status: 'SagaStatus' } as const;

export interface SagaMemo {
  sagaloop?: SagaSummary;
  /** Temporal gives a cancelled workflow no result, so its epilogue is here. */
  sagaloopEpilogue?: Epilogue;
}

/** A value, or where it is if it was too large to travel. */
export type Parcel<T> = { value: T } | { seal: Seal };

/** What can be read of an open saga, a part at a time. */
export type Subject = { of: 'record' } | { of: 'conversation'; seq: number } | { of: 'outbox'; name: string };

/** `version` is that of the first part, so that all parts are of one moment. */
export type PartRequest = Subject & { part: number; version?: number };

/** What a saga pins of the worker that starts it. */
export interface Settings {
  workdir: string;
  readOnly: string[];
  graceMs: number;
  continueAfterEvents: number;
  pageBytes: number;
  notify: boolean;
  searchAttributes: boolean;
  /** The worker has a payload codec. Failure messages do not pass through it, so they must tell nothing. */
  discreet: boolean;
}

export type Admission =
  /** `input` is left out if no default changed it. */
  | { plan: Plan; settings: Settings; input?: Json }
  /** `catalog` names what this worker serves, and `catalogs` what all that poll the task queue do. */
  | { error: SagaError; discreet: boolean; catalog: string; catalogs: string[] };

/** A closed saga: what `show` prints, and what a resume goes on from. */
export interface Ending {
  record: SagaRecord;
  receipts: [requestId: string, Receipt][];
  /** Unset if the saga never started. `state` is the engine's, less what the fields above hold. */
  resumable?: { plan: Plan; state: unknown };
}

/** How a run closes: in its result, its failure's details or its memo. */
export type Epilogue =
  | { ending: Parcel<Ending> }
  /** A run that changed nothing. `see` is the run that has the ending, if any still does. */
  | { see: string | null; request_id: string | null; receipt: Receipt };

export interface SagaResult {
  status: SagaStatus;
  /** Null when the outputs are too large for one payload. `SagaClient.show` has them then. */
  steps: Record<string, Json> | null;
  epilogue: Epilogue;
}

export interface RunRequest {
  task: Task;
  ticket: number;
  /** The most bytes of outcome that the saga's history has room for. */
  allowance: number;
  repeatable: boolean;
  /** The conversation up to the move `after`, which the worker may still have, and the entries since. */
  thread?: { after?: number; fresh: Entry[] };
}

/** `outcome` is unset if the task must run as a recorded activity after all. */
export interface LocalResult {
  outcome?: Outcome;
  ms: number;
}

export interface BlueprintListing {
  name: string;
  version: string | null;
  description: string | null;
  inputSchema: JsonObject | null;
  outline: Outline;
}

export interface Activities {
  'sagaloop.admit'(request: StartRequest): Promise<Parcel<Admission>>;
  'sagaloop.run'(request: RunRequest): Promise<Parcel<Outcome>>;
  'sagaloop.runLocal'(request: RunRequest): Promise<LocalResult>;
  /** Says why a value that no executor has checked will not do as an output. */
  'sagaloop.check'(output: Json, schema: JsonObject | null): Promise<SagaError | null>;
  /** Moves a value from the saga's outbox to the archive. */
  'sagaloop.seal'(name: string): Promise<Seal>;
  'sagaloop.read'(chunk: string): Promise<Uint8Array>;
  'sagaloop.release'(seal: Seal): Promise<void>;
  /** Finds how the saga last closed. */
  'sagaloop.previous'(): Promise<Previous>;
  'sagaloop.cancel'(): Promise<void>;
  'sagaloop.isOpen'(sagaId: string): Promise<boolean>;
  'sagaloop.notify'(notice: Notice): Promise<void>;
  'sagaloop.catalog'(): Promise<BlueprintListing[]>;
}

export type Found = { run: string | null } & ({ ending: Parcel<Ending> } | { problem: string });

export type Previous = Found & { settings: Settings; summary?: SagaSummary };

/** The failure type of a `sagaloop.run` whose details hold its outcome. */
export const OUTCOME_FAILURE = 'StepFailure';
