import { clip } from './json';
import { LIMITS } from './limits';

/** Why a saga failed. The code is also the type of the workflow's `ApplicationFailure`. */
export const ERROR_CODES = [
  'INVALID_INPUT',
  'UNKNOWN_BLUEPRINT',
  'STEP_FAILED',
  'STEP_TIMED_OUT',
  'LOOP_EXHAUSTED',
  'LOOP_LIMIT_EXCEEDED',
  'WHEN_EVALUATION_FAILED',
  'UNTIL_EVALUATION_FAILED',
  'EVALUATION_FAILED',
  'POLICY_DENIED',
  'GATE_FAILED',
  'REJECTED',
  'APPROVAL_EXPIRED',
  'OUTPUT_INVALID',
  'PAYLOAD_TOO_LARGE',
  'BUDGET_EXCEEDED',
  'CANCELLED',
  'TERMINATED',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

export interface SagaError {
  code: ErrorCode;
  message: string;
}

export function sagaError(code: ErrorCode, message: string): SagaError {
  return { code, message: clip(message, LIMITS.messageLength) };
}

/** Errors cross realms here (the workflow sandbox, jest), so `instanceof Error` cannot be trusted. */
export function messageOf(thrown: unknown): string {
  return typeof thrown === 'object' && thrown !== null && 'message' in thrown ? String(thrown.message) : String(thrown);
}
