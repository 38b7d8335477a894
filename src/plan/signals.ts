import type { Json } from './json';

export const SIGNALS = ['approve', 'reject', 'answer', 'revise', 'retry', 'resume', 'skip_undo'] as const;

export type SignalName = (typeof SIGNALS)[number];

/** The argument of every signal. */
export interface SignalPayload {
  actor: string;
  /** Required, except by `resume`. */
  row?: string;
  roles?: string[];
  /** Required once the row has been gated before. */
  gate_id?: string;
  /** Required by `skip_undo`. */
  reason?: string;
  /** A second signal with the same one is ignored. */
  request_id?: string;
  /** For `answer`. */
  text?: string;
  /** For `revise`. */
  guidance?: string;
  /** For `approve` at a review: it replaces the model's output. */
  output?: Json;
}

export type RecoveryOp = 'resume' | 'retry';

export interface StartRequest {
  blueprint: string;
  version?: string;
  input?: Json;
  started_by?: string;
}

export interface RecoverRequest {
  recover: {
    op: RecoveryOp;
    row?: string;
    actor?: string;
    reason?: string;
    request_id?: string;
    /** The run that the sender saw close. If another has run since, the request is refused. */
    after_run?: string;
  };
}

export type Receipt = { accepted: true } | { accepted: false; cause: string };

/** What a `resume` or `retry` would do. Each list holds at most the first 1,000 of its count. */
export type RecoveryPreview =
  | { accepted: false; cause: string }
  | {
      accepted: true;
      undo: string[];
      undo_count: number;
      repeat: string[];
      repeat_count: number;
      /** Repeated rows whose first effect stands, since they have no undo. */
      irreversible: string[];
      irreversible_count: number;
    };
