import { ApplicationFailure, CancelledFailure, condition, upsertMemo } from '@temporalio/workflow';
import { toBytes } from '../src/archive/bytes';
import type { Saga, State } from '../src/engine';
import {
  byteSize,
  MiB,
  outputsOf,
  type Ending,
  type Epilogue,
  type Parcel,
  type SagaError,
  type SagaMemo,
  type SagaResult,
  type SagaStatus,
} from '../src/plan';
import { recorded } from './activities';
import type { Driver } from './driver';
import { wholeRecord } from './queries';
import type { Run } from './run';

const INLINE_BYTES = MiB;

/** The engine's state, less what an ending holds elsewhere. */
type Remainder = Omit<State, 'rows' | 'input' | 'receipts'>;

function endingOf(saga: Saga, { shelf }: Run): Ending {
  const state = { ...saga.state, rows: undefined, input: undefined, receipts: undefined };
  const { receipts } = saga.state;
  return { record: wholeRecord(saga, shelf), receipts, resumable: { plan: saga.plan, state } };
}

export function stateFrom({ record, receipts, resumable }: Ending): State {
  const rows = Object.fromEntries(record.rows.map((row) => [row.seq, row]));
  return { ...(resumable?.state as Remainder), rows, input: record.input, receipts };
}

/** A codec covers the details, but not the message. */
export function failure(
  { code, message }: { code: string; message: string },
  details: { status: SagaStatus; epilogue: Epilogue },
  discreet: boolean,
): ApplicationFailure {
  return ApplicationFailure.nonRetryable(discreet ? code : message, code, { error: { code, message }, ...details });
}

/** Closes the workflow as its saga has ended, with all that `show` and `resume` need. */
export async function close({ saga, baggage }: Driver, run: Run): Promise<SagaResult> {
  const { shelf, history } = run;
  const value = endingOf(saga, run);
  const { record } = value;
  const { status, error } = record.state;
  const bytes = toBytes(value);
  const inline = !isCancel(error) && bytes.length <= INLINE_BYTES && history.fitsTask(bytes.length);
  const ending: Parcel<Ending> = inline ? { value } : { seal: await shelf.seal(bytes) };
  const epilogue = { ending };
  await shelf.release([...record.pages.flatMap(({ seal }) => seal), ...('seal' in ending ? ending.seal : [])]);
  if (isCancel(error)) return closeCancelled(epilogue, run);
  if (error) throw failure(error, { status, epilogue }, baggage.settings.discreet);

  const steps = record.pages.length === 0 ? outputsOf(record, record.rows) : null;
  const fits = history.fitsTask((inline ? bytes.length : 0) + byteSize(steps));
  return { status, steps: fits ? steps : null, epilogue };
}

function isCancel(error: SagaError | null): boolean {
  return error?.code === 'CANCELLED';
}

async function closeCancelled(epilogue: Epilogue, { inbox }: Run): Promise<never> {
  upsertMemo({ sagaloopEpilogue: epilogue } satisfies SagaMemo);
  if (!inbox.cancelRequested) {
    // It was an earlier run that was asked, and a workflow cannot ask itself.
    await recorded('sagaloop.cancel');
    await condition(() => inbox.cancelRequested);
  }
  throw new CancelledFailure('The saga was cancelled.');
}
