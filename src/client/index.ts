export { SagaClient, type OpenGate, type StartOptions } from './client';
export { SagaClientError, type SagaClientErrorCode } from './errors';
export type { ListOptions, SagaListing } from './list';
export type { By } from './requests';
export type { Range, Snapshot } from './snapshot';
export type {
  BlueprintListing,
  Decision,
  ErrorCode,
  Gate,
  Json,
  Notice,
  RecoverRequest,
  RecoveryPreview,
  Row,
  RowStatus,
  SagaError,
  SagaResult,
  SagaState,
  SagaStatus,
  SagaView,
  SignalPayload,
  StartRequest,
  Usage,
} from '../plan';
