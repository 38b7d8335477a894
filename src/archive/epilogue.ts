import {
  ApplicationFailure,
  CancelledFailure,
  WorkflowContinuedAsNewError,
  WorkflowFailedError,
  type Client,
} from '@temporalio/client';
import { isObject, type Epilogue, type SagaMemo, type SagaResult } from '../plan';

/** `epilogue` is unset if the run was stopped from outside, and so had no say in how it closed. */
export type Closing = { continuedAs: string } | { epilogue: Epilogue | undefined };

/** Waits for a run to close. Needs no worker. */
export async function closingOf(client: Client, id: string, run?: string): Promise<Closing> {
  const handle = client.workflow.getHandle(id, run, { followRuns: false });
  try {
    return { epilogue: ((await handle.result()) as SagaResult | null | undefined)?.epilogue };
  } catch (thrown) {
    if (thrown instanceof WorkflowContinuedAsNewError) return { continuedAs: thrown.newExecutionRunId };
    if (!(thrown instanceof WorkflowFailedError)) throw thrown;
    if (thrown.cause instanceof CancelledFailure) {
      return { epilogue: ((await handle.describe()).memo as SagaMemo | undefined)?.sagaloopEpilogue };
    }
    const detail = thrown.cause instanceof ApplicationFailure ? thrown.cause.details?.[0] : undefined;
    return { epilogue: isObject(detail) ? (detail as unknown as SagaResult).epilogue : undefined };
  }
}
