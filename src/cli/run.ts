import { createHash, randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { SagaClient, Snapshot } from '../client';
import { isClosed, type Json, type Plan } from '../plan';
import { checkedInput, loadPlan } from './blueprints';
import type { RunOptions } from './commands/run';
import { badUsage, CliError } from './errors';
import { readInput } from './input';
import { interruption, STOPPING, type Interruption } from './interrupt';
import { follow, outcome } from './live/follow';
import { canAsk } from './live/prompt';
import { note, type Result } from './output';
import { recover } from './recover';
import { actorOf, RUN_QUEUE, toArguments, type Session } from './temporal';
import { findServer } from './temporal/server';
import { lines, styled } from './text';
import { commands } from './views/saga';
import { logBesideProgress } from './worker/log';
import { pluginOptions } from './worker/setup';

interface Run {
  file: string;
  plan: Plan;
  id: string;
  options: RunOptions;
  session: Session;
}

export async function runSaga(file: string, options: RunOptions): Promise<Result> {
  const attachOnly = options.resume ?? options.retry ?? options.cancel;
  if (attachOnly && options.id === undefined)
    throw badUsage('--resume, --retry and --cancel need the --id of an earlier run.');
  const plan = await loadPlan(file);
  const given = await readInput(options.input);
  // A saga that is picked up again has its input already.
  const input = options.id !== undefined && options.input === undefined ? undefined : checkedInput(plan, given);
  const plugin = await pluginOptions([plan], options);
  const id = options.id ?? `${plan.name}-${randomBytes(4).toString('hex')}`;

  const server = await findServer(options, { create: !attachOnly, onLaunch: () => import('./worker/serve') });
  try {
    const { createWorker, installRuntime } = await import('./worker/serve');
    installRuntime('INFO', logBesideProgress);
    const taskQueue = taskQueueOf(id);
    // This runs the workflow on the main thread. A thread of its own would load the SDK again, to protect no other saga.
    const tuning = { debugMode: true };
    const { worker, session } = await createWorker(
      server,
      { ...plugin, shell: true },
      { ...options, taskQueue },
      tuning,
    );
    const run = { file, plan, id, options, session };
    // Before the worker runs, so that no further step starts.
    if (options.cancel) await session.sagas.cancel(id);
    const stop = interruption();
    return await worker.runUntil(async () => {
      await begin(run, input);
      return await attend(run, stop);
    });
  } catch (thrown) {
    throw (await import('./temporal/session')).explained(thrown);
  } finally {
    await server.release();
  }
}

/** A queue of its own keeps this worker from taking other sagas' steps, and others from taking its. */
function taskQueueOf(id: string): string {
  return RUN_QUEUE + createHash('sha256').update(id).digest('hex').slice(0, 16);
}

async function begin({ plan, id, options, session }: Run, input: Json | undefined): Promise<void> {
  const { sagas } = session;
  const attachOnly = options.resume ?? options.retry ?? options.cancel;
  const earlier = options.id === undefined ? undefined : await (attachOnly ? sagas.open(id) : find(sagas, id));
  if (!earlier) {
    await sagas.start(plan.name, { id, input: input ?? checkedInput(plan, {}), startedBy: actorOf(options) });
    return note(styled('bold', id));
  }
  const { blueprint, status } = earlier.state;
  if (blueprint !== plan.name || (input !== undefined && !isDeepStrictEqual(input, earlier.input))) {
    const differs = blueprint === plan.name ? 'other input' : `the blueprint ${blueprint}`;
    throw new CliError('ALREADY_STARTED', `The saga ${id} was started with ${differs}. Choose another --id.`, 1);
  }
  if (options.resume ?? options.retry) await recover(session, id, options.retry, options);
  note([styled('bold', id), styled('dim', isClosed(status) && !attachOnly ? ' has ended already' : ' goes on')]);
}

async function find(sagas: SagaClient, id: string): Promise<Snapshot | undefined> {
  try {
    return await sagas.open(id);
  } catch (thrown) {
    if ((thrown as { code?: string }).code === 'UNKNOWN_SAGA') return undefined;
    throw thrown;
  }
}

async function attend({ file, id, options, session }: Run, stop: Interruption): Promise<Result> {
  const { handlers, workdir } = options;
  const again = (...more: string[]): string =>
    session.suggest('run', file, ...toArguments({ handlers, workdir, id }), ...more);
  const person = canAsk() ? { actor: actorOf(options), roles: options.role } : undefined;
  const last = await follow(session, id, { signal: stop.signal, person });
  if (last?.state.status === 'COMPLETED') return outcome(last, options.json);
  if (last) {
    const { accepted } = await session.sagas.preview(id, { op: 'resume' });
    return outcome(
      last,
      options.json,
      commands([session.suggest('show', id), ...(accepted ? [again('--resume')] : [])]),
    );
  }
  note(STOPPING);
  const message = `The saga ${id} is left as it is. To go on, or to undo it:`;
  return {
    json: { id, error: { code: 'INTERRUPTED', message: `${message} ${again()} [--cancel]` } },
    text: lines([message, commands([again(), again('--cancel')])]),
    exitCode: await stop.exitCode,
  };
}
