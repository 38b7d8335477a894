import { sagaError, type ErrorCode, type Outcome } from '../plan';

export type Failure = Outcome & { kind: 'failed' };

export function failure(message: string, effect: Failure['effect'] = 'none', code: ErrorCode = 'STEP_FAILED'): Failure {
  return { kind: 'failed', effect, error: sagaError(code, message) };
}
