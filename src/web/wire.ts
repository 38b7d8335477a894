/** What the JSON API sends, where that is not a type of the plan. The page imports this file too. */
import type { GateSummary, Outline, Row, SagaState, SagaSummary, UndoStatus } from '../plan';

export interface Person {
  actor: string;
  roles: string[];
  /** Whether they may start, retry, resume and cancel sagas, and skip an undo. */
  operator: boolean;
}

export type LoginKind = 'token' | 'oidc';

export interface Me extends Person {
  login: LoginKind;
  namespace: string;
}

export interface ApiProblem {
  code: string;
  message: string;
}

export type ListedSaga = SagaSummary & { id: string; started_at: string; ended_at: string | null };

export type ListedGate = GateSummary & { saga: string; blueprint: string };

export interface Listing<T> {
  items: T[];
  more: boolean;
}

/** A saga without its rows and input, so that it is small at any size. */
export interface SagaHead {
  state: SagaState;
  outline: Outline;
  /** It differs after any change. */
  stamp: string;
  temporal_url: string | null;
}

/** A row without the values that may be large. */
export interface RowBrief extends Omit<Row, Bulky | 'undo'> {
  undo: (Pick<Row, 'started_at' | 'ended_at'> & { status: UndoStatus }) | null;
}

type Bulky = 'resolved_arguments' | 'prompt' | 'script' | 'output' | 'tool_calls' | 'decisions';

/** The most rows that one request reads. */
export const MAX_ROWS = 1000;

/** The most sagas or gates that one request lists. */
export const MAX_LISTED = 1000;
