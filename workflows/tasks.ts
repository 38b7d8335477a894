import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  scheduleActivity,
  scheduleLocalActivity,
  sleep,
  TemporalFailure,
  TimeoutFailure,
  type ActivityOptions,
} from '@temporalio/workflow';
import { type RunCommand } from '../src/engine';
import {
  byteSize,
  isTooDeep,
  LIMITS,
  MAX_DEPTH,
  messageOf,
  OUTCOME_FAILURE,
  sagaError,
  type ActivityJob,
  type Json,
  type LocalResult,
  type Outcome,
  type Parcel,
  type RunRequest,
  type Task,
} from '../src/plan';
import { HEARTBEAT_TIMEOUT_MS, local } from './activities';

/** The activity keeps its own deadline, and stays until its work has stopped. */
const NO_DEADLINE_MS = 3650 * 24 * 3_600_000;

function labelOf({ row, seq, undo }: Task): string {
  return `${undo ? 'undo ' : ''}${row} #${seq}`;
}

/** The engine decides on every retry, since only it knows what an attempt's failure means for the undo. */
function optionsOf({ task, ticket, taskQueue, anywhere }: RunCommand): ActivityOptions {
  const summary = labelOf(task);
  return {
    activityId: `${summary} (${ticket})`,
    summary,
    taskQueue,
    allowEagerDispatch: !anywhere,
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    retry: { maximumAttempts: 1 },
  };
}

function causeOf(thrown: unknown): unknown {
  return thrown instanceof ActivityFailure ? thrown.cause : thrown;
}

function isUnregistered(cause: unknown): boolean {
  return (
    cause instanceof ApplicationFailure &&
    /NotFound|NotRegistered/.test(cause.type ?? '') &&
    /not registered|unable to find activityType/.test(cause.message)
  );
}

function isShutdown(cause: unknown): boolean {
  return cause instanceof ApplicationFailure && cause.type === 'WorkerShutdown';
}

/** Runs a handler, script, MCP call or move of a conversation. If it rejects, `outcomeOfFailure` says what that means. */
export function runRecorded(command: RunCommand, request: RunRequest): Promise<Parcel<Outcome>> {
  const limits = { startToCloseTimeout: NO_DEADLINE_MS, heartbeatTimeout: HEARTBEAT_TIMEOUT_MS };
  return scheduleActivity('sagaloop.run', [request], { ...optionsOf(command), ...limits });
}

export function outcomeOfFailure(thrown: unknown): Parcel<Outcome> {
  // A fault in this code must fail the workflow task, and not pass for an outcome.
  if (!(thrown instanceof TemporalFailure)) throw thrown;
  const cause = causeOf(thrown);
  const reported = cause instanceof ApplicationFailure && cause.type === OUTCOME_FAILURE && cause.details?.[0];
  if (reported) return reported as Parcel<Outcome>;
  // Once begun, the activity answers a cancel with an outcome.
  if (cause instanceof CancelledFailure) return { value: { kind: 'unstarted' } };
  if (isUnregistered(cause)) return { value: { kind: 'unstarted', lacking: 'SagaPlugin' } };
  return { value: { kind: 'lost', cause: isShutdown(cause) ? 'shutdown' : 'crash' } };
}

/** Runs a handler that has no side effects, within the workflow task. It soon ends by itself, so needs no cancel. */
export function runLocal(request: RunRequest): Promise<LocalResult> {
  return scheduleLocalActivity('sagaloop.runLocal', [request], {
    summary: labelOf(request.task),
    startToCloseTimeout: 60_000,
    retry: { maximumAttempts: 1 },
  });
}

/** Runs a user's own activity, which knows nothing of sagas. */
export async function runForeign(command: RunCommand, job: ActivityJob, graceMs: number): Promise<Outcome> {
  const { task } = command;
  let returned: unknown;
  try {
    const options = { ...optionsOf(command), startToCloseTimeout: task.timeoutMs };
    returned = await scheduleActivity(job.name, [job.arguments], options);
  } catch (thrown) {
    const cause = causeOf(thrown);
    // It hears of a time-out only by a heartbeat, and Temporal cannot say when it has stopped.
    if (cause instanceof TimeoutFailure) await CancellationScope.nonCancellable(() => sleep(graceMs));
    return foreignFailure(command, job, cause);
  }
  if (isTooDeep(returned)) {
    const error = sagaError('OUTPUT_INVALID', `the output nests more than ${MAX_DEPTH} deep`);
    return task.undo ? { kind: 'completed', output: {} } : { kind: 'failed', effect: 'refused', error };
  }
  const output = JSON.parse(JSON.stringify(returned ?? {})) as Json;
  const tooLarge = byteSize(output) > LIMITS.valueBytes;
  if (task.undo || !(task.outputSchema || tooLarge)) return { kind: 'completed', output };
  const error = await CancellationScope.nonCancellable(() =>
    local('sagaloop.check', output, task.outputSchema ?? null),
  );
  return error
    ? { kind: 'failed', effect: 'refused', error, ...(!tooLarge && { output }) }
    : { kind: 'completed', output };
}

function foreignFailure({ task, repeatable }: RunCommand, { name }: ActivityJob, cause: unknown): Outcome {
  if (isUnregistered(cause)) return { kind: 'unstarted', lacking: `the activity "${name}"` };
  if (isShutdown(cause)) return { kind: 'lost', cause: 'shutdown' };
  if (cause instanceof TimeoutFailure) {
    // A time-out is also the only sign that its worker has died.
    if (repeatable) return { kind: 'lost', cause: 'crash' };
    const error = sagaError('STEP_TIMED_OUT', `it ran out of time after ${task.timeoutMs / 1000} s`);
    return { kind: 'failed', effect: 'unknown', error };
  }
  if (cause instanceof CancelledFailure && cause.details[0] === 'ACTIVITY_ID_NOT_STARTED') return { kind: 'unstarted' };
  return CancellationScope.current().consideredCancelled || !(cause instanceof ApplicationFailure)
    ? { kind: 'failed', effect: 'unknown', error: sagaError('CANCELLED', 'it was stopped while it ran') }
    : { kind: 'failed', effect: 'none', error: sagaError('STEP_FAILED', messageOf(cause)) };
}
