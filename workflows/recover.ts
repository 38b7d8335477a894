import { ApplicationFailure } from '@temporalio/workflow';
import { openSaga, receiptOf } from '../src/engine';
import { byteSize, isObject, isTooDeep, type Epilogue, type Json, type Previous, type Receipt } from '../src/plan';
import { recorded } from './activities';
import { newBaggage, requireFormat } from './carry';
import { stateFrom } from './close';
import { Driver } from './driver';
import { EVENTS } from './history';
import { Listing } from './listing';
import type { Run } from './run';
import { answerEarlyLetters, optionsProblem } from './start';

/** Closes a run that has changed nothing, and points to the one that has the saga's record. */
function standDown(previous: Previous, requestId: string | null, receipt: Receipt, run: Run): never {
  const { settings, summary } = previous;
  if (summary) new Listing(settings, run.history).show(summary);
  const epilogue: Epilogue = { see: previous.run, request_id: requestId, receipt };
  const cause = receipt.accepted ? 'this request has been carried out already' : receipt.cause;
  throw ApplicationFailure.nonRetryable(settings.discreet ? 'REFUSED' : cause, 'REFUSED', { cause, epilogue });
}

/** Takes up a closed saga, if the engine accepts the resume or retry that `request` asks for. */
export async function recover(request: Json | undefined, run: Run): Promise<Driver> {
  const { op, after_run: afterRun, ...payload } = isObject(request) && !isTooDeep(request) ? request : {};
  const requestId = typeof payload.request_id === 'string' && payload.request_id ? payload.request_id : null;
  const previous = await recorded('sagaloop.previous');
  run.history.receive(EVENTS.activity, byteSize(previous));
  const turnDown = (cause: string): never => standDown(previous, requestId, { accepted: false, cause }, run);
  if ('problem' in previous) return turnDown(previous.problem);

  const ending = await run.shelf.unpack(previous.ending);
  const { record, resumable } = ending;
  requireFormat(record.format);
  run.desk.standIn = record.state;
  if (!resumable) return turnDown('the saga never began, so there is nothing to go on from; start it again');
  const saga = openSaga(resumable.plan, stateFrom(ending), previous.settings);
  const earlier = receiptOf(saga, requestId);
  if (earlier) return standDown(previous, requestId, earlier, run);
  if (op !== 'resume' && op !== 'retry') return turnDown('recover.op must be "resume" or "retry"');
  if (afterRun && afterRun !== previous.run) return turnDown('someone else has resumed or retried the saga meanwhile');
  const problem = optionsProblem();
  if (problem) return turnDown(problem);

  const pages = Object.fromEntries(record.pages.map((page) => [page.id, page]));
  const driver = new Driver(saga, newBaggage(previous.settings, pages), run);
  const request_id = requestId ?? `${op} of ${previous.run ?? ''}`;
  driver.apply({ type: 'signal', name: op, payload: { ...payload, request_id } });
  const receipt = receiptOf(saga, request_id);
  if (!receipt?.accepted) return turnDown(receipt?.cause ?? 'request_id is not valid');
  answerEarlyLetters(driver, run);
  return driver;
}
