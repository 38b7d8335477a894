import { createHash, randomBytes } from 'node:crypto';
import { worksOf, type Plan } from '../../plan';
import { checkedInput, loadPlan } from '../blueprints';
import type { RunOptions } from '../commands/run';
import { badUsage } from '../errors';
import { readInput } from '../input';
import { interruption, STOPPING, type Interruption } from '../interrupt';
import { follow, outcome } from '../live/follow';
import { canAsk } from '../live/prompt';
import { note, type Result } from '../output';
import { actorOf, RUN_QUEUE, toArguments } from '../temporal';
import { findServer } from '../temporal/server';
import { lines } from '../text';
import { commands } from '../views/saga';
import { logBesideProgress } from '../worker/log';
import { setUp } from '../worker/setup';
import { begin, needsEarlierRun, type Run } from './begin';
import { trackLastNotice } from './notices';

/** Runs the workflow on the main thread. A thread of its own would load the SDK again, to protect no other saga. */
const TUNING = { debugMode: true };

export async function runSaga(file: string, options: RunOptions): Promise<Result> {
  if (needsEarlierRun(options) && options.id === undefined) {
    throw badUsage('--resume, --retry and --cancel need the --id of an earlier run.');
  }
  const plan = await loadPlan(file);
  refuseUnserved(plan);
  // A saga that is picked up again has its input already.
  const mayHaveInput = options.id !== undefined && options.input === undefined;
  const input = mayHaveInput ? undefined : checkedInput(plan, await readInput(options.input));
  const setup = await setUp([plan], true, options);
  const lastNotice = trackLastNotice(setup.plugin);
  const id = options.id ?? `${plan.name}-${randomBytes(4).toString('hex')}`;

  // The SDK loads while the server starts.
  const server = await findServer(options, {
    create: !needsEarlierRun(options),
    onLaunch: () => import('../worker/serve'),
  });
  try {
    const { createWorker, installRuntime } = await import('../worker/serve');
    installRuntime('INFO', logBesideProgress);
    const { worker, session } = await createWorker(server, setup, { ...options, taskQueue: taskQueueOf(id) }, TUNING);
    const run = { file, plan, id, input, options, session };
    // Before the worker runs, so that no further step starts.
    if (options.cancel) await session.sagas.cancel(id);
    const stop = interruption();
    return await worker.runUntil(async () => {
      const open = await begin(run);
      const result = await attend(run, stop);
      if (open && !stop.signal.aborted) await lastNotice();
      return result;
    });
  } catch (thrown) {
    throw (await import('../temporal/session')).explained(thrown);
  } finally {
    await server.release();
  }
}

/** A queue of its own keeps this worker from taking other sagas' steps, and others from taking its. */
function taskQueueOf(id: string): string {
  return RUN_QUEUE + createHash('sha256').update(id).digest('hex').slice(0, 16);
}

function refuseUnserved(plan: Plan): void {
  const found = worksOf(plan).find(({ work }) => work.action.kind === 'activity' && work.taskQueue === undefined);
  if (!found) return;
  throw badUsage(
    `Step "${found.step.id}" names an activity, and "run" has none. Give it the task_queue of a worker that has.`,
  );
}

async function attend({ file, id, options, session }: Run, stop: Interruption): Promise<Result> {
  const { handlers, workdir, json } = options;
  const again = (...more: string[]): string =>
    session.suggest('run', file, ...toArguments({ handlers, workdir, id }), ...more);
  const person = canAsk() ? { actor: actorOf(options), roles: options.role } : undefined;
  const last = await follow(session, id, { signal: stop.signal, person });
  if (last?.state.status === 'COMPLETED') return outcome(last, json);
  if (last) {
    const resumable = await session.sagas.preview(id, { op: 'resume' }).then(
      ({ accepted }) => accepted,
      () => false,
    );
    return outcome(last, json, commands([session.suggest('show', id), ...(resumable ? [again('--resume')] : [])]));
  }
  note(STOPPING);
  const message = `The saga ${id} is left as it is. To go on, or to undo it:`;
  return {
    json: { id, error: { code: 'INTERRUPTED', message: `${message} ${again()} [--cancel]` } },
    text: lines([message, commands([again(), again('--cancel')])]),
    exitCode: await stop.exitCode,
  };
}
