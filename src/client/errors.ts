export type SagaClientErrorCode =
  'UNKNOWN_SAGA' | 'UNKNOWN_ROW' | 'ALREADY_STARTED' | 'NO_WORKER' | 'REFUSED' | 'INVALID_INPUT' | 'UNKNOWN_BLUEPRINT';

/** A request that was refused, or could not be answered. The message gives the cause. */
export class SagaClientError extends Error {
  override readonly name = 'SagaClientError';

  constructor(
    readonly code: SagaClientErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function unknownSaga(id: string): SagaClientError {
  return new SagaClientError(
    'UNKNOWN_SAGA',
    `No saga has the id "${id}", or the namespace's retention has deleted it.`,
  );
}

export function refused(cause: string): SagaClientError {
  return new SagaClientError('REFUSED', `Refused: ${cause}`);
}
