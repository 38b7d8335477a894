import { makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import { toBytes } from '../src/archive/bytes';
import { openSaga, stateOf, type State } from '../src/engine';
import {
  byteSize,
  FORMAT,
  isObject,
  KiB,
  MiB,
  type Notice,
  type Parcel,
  type Plan,
  type SagaState,
  type SealedPage,
  type Settings,
} from '../src/plan';
import type { Backlog } from './dispatcher';
import { Driver } from './driver';
import type { Letter } from './inbox';
import { fitState } from './queries';
import type { Run } from './run';

const INLINE_BYTES = MiB;
const LETTER_BYTES = 256 * KiB;

/** What a driver keeps beside the engine's state. */
export interface Baggage {
  settings: Settings;
  pages: Record<number, SealedPage>;
  backlog: Backlog;
  /** Those not yet sent. */
  notices: Notice[];
}

interface Cargo {
  plan: Plan;
  state: State;
  now: number;
  baggage: Baggage;
}

/** The argument of a run that continues another. */
export interface Carried {
  carried: { format: number; cargo: Parcel<Cargo>; letters: Letter[]; standIn?: SagaState };
}

export function newBaggage(settings: Settings, pages: Baggage['pages'] = {}): Baggage {
  return { settings, pages, backlog: { spilled: {}, heavy: [] }, notices: [] };
}

/** A client must not be able to pass off a plan of its own as carried state. A retry or a cron run has its argument. */
export function isCarried(request: unknown): request is Carried {
  const { continuedFromExecutionRunId, attempt, cronSchedule } = workflowInfo();
  return isObject(request) && 'carried' in request && !!continuedFromExecutionRunId && attempt === 1 && !cronSchedule;
}

/** Failing the workflow task leaves the saga as it is, for a newer worker to take up. */
export function requireFormat(format: number): void {
  if (format > FORMAT) throw new Error(`This saga is stored in format ${format}, which needs a newer sagaloop.`);
}

/** Continues as new. It returns only if too much has come in meanwhile to hand on. */
export async function carryOn({ saga, baggage }: Driver, { shelf, inbox, history }: Run): Promise<void> {
  const value: Cargo = { plan: saga.plan, state: saga.state, now: saga.now, baggage };
  const bytes = toBytes(value);
  const inline = bytes.length <= INLINE_BYTES && history.fitsTask(bytes.length);
  const cargo: Parcel<Cargo> = inline ? { value } : { seal: await shelf.seal(bytes) };
  if ('seal' in cargo && byteSize(inbox.letters) > LETTER_BYTES) return shelf.release(cargo.seal);
  // There is no await between here and the command, so no signal can slip in between.
  const standIn = inline ? undefined : fitState(stateOf(saga), LETTER_BYTES);
  const { memo, typedSearchAttributes } = workflowInfo();
  const next = makeContinueAsNewFunc<(request: Carried) => Promise<void>>({ memo, typedSearchAttributes });
  await next({ carried: { format: FORMAT, cargo, letters: inbox.letters, standIn } });
}

export async function takeOver({ carried }: Carried, run: Run): Promise<Driver> {
  requireFormat(carried.format);
  const { plan, state, now, baggage } = await run.shelf.consume(carried.cargo);
  const saga = Object.assign(openSaga(plan, state, baggage.settings), { now });
  const driver = new Driver(saga, baggage, run);
  driver.apply({ type: 'continued' });
  return driver;
}
