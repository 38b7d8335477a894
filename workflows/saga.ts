import { CancellationScope, workflowInfo } from '@temporalio/workflow';
import { clip, isObject, type SagaResult, type SagaState } from '../src/plan';
import { carryOn, isCarried, takeOver } from './carry';
import { close } from './close';
import type { Driver } from './driver';
import { recover } from './recover';
import { openRun, type Run } from './run';
import { start } from './start';

/** What the `state` query says until the plan is loaded. */
function blankState(request: unknown): SagaState {
  const { workflowId, startTime } = workflowInfo();
  return {
    id: workflowId,
    blueprint: isObject(request) && typeof request.blueprint === 'string' ? clip(request.blueprint, 200) : '',
    version: null,
    status: 'RUNNING',
    error: null,
    started_by: null,
    started_at: startTime.toISOString(),
    ended_at: null,
    gates: [],
    refused: [],
    loops: {},
    usage: null,
    stuck: [],
    remaining_undo: [],
    remaining_undo_count: 0,
    recoveries: [],
    row_count: 0,
    revision: 0,
  };
}

function begin(request: unknown, run: Run): Promise<Driver> {
  if (isCarried(request)) return takeOver(request, run);
  return isObject(request) && 'recover' in request ? recover(request.recover, run) : start(request, run);
}

/** Runs a saga. `request` is a `StartRequest`, or a `RecoverRequest` for one that has closed. */
export function saga(request: unknown): Promise<SagaResult> {
  const carried = isCarried(request) ? request.carried : undefined;
  const run = openRun(carried?.standIn ?? blankState(request), carried?.letters);
  // A cancel is an event for the engine, which alone decides what stops. It must never reach an undo.
  return CancellationScope.nonCancellable(async () => {
    const driver = await begin(request, run);
    while ((await driver.drive()) === 'due') await carryOn(driver, run);
    return close(driver, run);
  });
}
