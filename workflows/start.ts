import { sleep, uuid4, workflowInfo } from '@temporalio/workflow';
import { createState, openSaga, refuse, startProblem } from '../src/engine';
import {
  bareSummary,
  byteSize,
  FORMAT,
  isObject,
  isTooDeep,
  MAX_DEPTH,
  sagaError,
  type Admission,
  type SagaError,
  type StartRequest,
} from '../src/plan';
import { anywhere, local } from './activities';
import { newBaggage, requireFormat } from './carry';
import { failure } from './close';
import { Driver } from './driver';
import { EVENTS } from './history';
import { Listing } from './listing';
import type { Run } from './run';

const KEYS = ['blueprint', 'version', 'input', 'started_by'];
const MAX_NAME = 200;
const YEAR_MS = 365 * 24 * 3_600_000;
const TRIES = { all: 100, betweenPauses: 4 };

/** Gives the request, or says how it is malformed. Clients in other languages send null for what is unset. */
function parseStart(given: unknown): StartRequest | string {
  if (!isObject(given) || typeof given.blueprint !== 'string') {
    return 'the argument must be an object that names a blueprint, such as {"blueprint": "order", "input": {}}';
  }
  const stray = Object.keys(given).find((key) => !KEYS.includes(key));
  if (stray !== undefined) return `the argument has the key "${stray}", and takes only ${KEYS.join(', ')}`;
  if (isTooDeep(given.input)) return `input nests more than ${MAX_DEPTH} deep`;
  const request: StartRequest = { blueprint: given.blueprint, input: given.input ?? {} };
  for (const key of ['blueprint', 'version', 'started_by'] as const) {
    const value = given[key] ?? undefined;
    if (value === undefined) continue;
    if (typeof value !== 'string' || value.length > MAX_NAME)
      return `${key} must be a string of at most ${MAX_NAME} characters`;
    request[key] = value;
  }
  return request;
}

export function optionsProblem(): string | undefined {
  const { executionTimeoutMs, runTimeoutMs, cronSchedule } = workflowInfo();
  if (cronSchedule) return 'a saga cannot have a cron schedule; start it from a Temporal Schedule';
  return [executionTimeoutMs, runTimeoutMs].some((ms) => ms && ms < YEAR_MS)
    ? 'a workflow time-out would end the saga with nothing undone; set budget.max_wall_sec in the blueprint instead'
    : undefined;
}

/** In a rolling deploy, what one worker refuses another may serve. So every set of blueprints gets its say. */
async function admit(request: StartRequest, { shelf, history }: Run): Promise<Admission> {
  const parcel = await local('sagaloop.admit', request);
  history.endLocal(byteSize(parcel), 0);
  let admission = await shelf.consume(parcel);
  const refusers = new Set<string>();
  for (let tries = 1; 'error' in admission && tries <= TRIES.all; tries++) {
    refusers.add(admission.catalog);
    if (admission.catalogs.every((catalog) => refusers.has(catalog)) || history.isFull()) break;
    if (tries % TRIES.betweenPauses === 0) await sleep('1s');
    const answered = history.send(EVENTS.activity, byteSize(request));
    admission = await shelf.consume(await anywhere('sagaloop.admit', request));
    answered();
  }
  return admission;
}

function turnAway(error: SagaError, discreet: boolean, { desk, history }: Run): never {
  const state = { ...desk.standIn, status: 'FAILED', error, ended_at: new Date().toISOString() } as const;
  const record = { format: FORMAT, state, outline: [], input: null, rows: [], pages: [] };
  desk.standIn = state;
  const summary = bareSummary(state.blueprint, state.status, error.code);
  new Listing({ searchAttributes: false }, history).show(summary);
  throw failure(error, { status: state.status, epilogue: { ending: { value: { record, receipts: [] } } } }, discreet);
}

/** A decision that came before the saga had a gate is not saved for one. A cancel is heeded before anything starts. */
export function answerEarlyLetters(driver: Driver, { inbox }: Run): void {
  for (const letter of inbox.letters.splice(0)) {
    if (letter.type === 'signal') refuse(driver.saga, letter, 'the saga had not begun, so no gate was open');
    else driver.apply(letter);
  }
}

export async function start(given: unknown, run: Run): Promise<Driver> {
  const request = optionsProblem() ?? parseStart(given);
  if (typeof request === 'string') return turnAway(sagaError('INVALID_INPUT', request), false, run);
  const admission = await admit(request, run);
  if ('error' in admission) return turnAway(admission.error, admission.discreet, run);

  const { plan, settings, input = request.input ?? {} } = admission;
  const startedBy = request.started_by ?? null;
  requireFormat(plan.format);
  const problem = startProblem(plan, startedBy);
  if (problem) return turnAway(sagaError('INVALID_INPUT', problem), settings.discreet, run);
  const { workflowId: id, startTime } = workflowInfo();
  const { workdir, readOnly } = settings;
  const identity = { id, traceId: uuid4(), startedBy, input, workdir, readOnly };
  const saga = openSaga(plan, createState(plan, identity, Math.max(startTime.getTime(), Date.now())), settings);
  const driver = new Driver(saga, newBaggage(settings), run);
  answerEarlyLetters(driver, run);
  driver.apply({ type: 'tick' });
  return driver;
}
