import { isDeepStrictEqual } from 'node:util';
import type { SagaClientError, Snapshot } from '../../client';
import { isClosed, type Json, type Plan } from '../../plan';
import { checkedInput } from '../blueprints';
import type { RunOptions } from '../commands/run';
import { CliError } from '../errors';
import { note } from '../output';
import { recover } from '../recover';
import { actorOf, type Session } from '../temporal';
import { styled } from '../text';

export interface Run {
  file: string;
  plan: Plan;
  id: string;
  /** Unset if none was given for a saga that may exist. */
  input?: Json;
  options: RunOptions;
  session: Session;
}

export function needsEarlierRun({ resume, retry, cancel }: RunOptions): boolean {
  return (resume ?? retry ?? cancel) !== undefined;
}

/** Starts the saga, or picks up the one that has its id. Says whether it had anything left to do. */
export async function begin(run: Run): Promise<boolean> {
  const { plan, id, input, options, session } = run;
  const earlier = await findEarlier(run);
  if (!earlier) {
    await session.sagas.start(plan.name, { id, input: input ?? checkedInput(plan, {}), startedBy: actorOf(options) });
    note(styled('bold', id));
    return true;
  }
  const { blueprint, status } = earlier.state;
  if (blueprint !== plan.name || (input !== undefined && !isDeepStrictEqual(input, earlier.input))) {
    const differs = blueprint === plan.name ? 'other input' : `the blueprint ${blueprint}`;
    throw new CliError('ALREADY_STARTED', `The saga ${id} was started with ${differs}. Choose another --id.`, 1);
  }
  if (options.resume ?? options.retry) await recover(session, id, options.retry, options);
  const open = needsEarlierRun(options) || !isClosed(status);
  note([
    styled('bold', id),
    styled('dim', open ? ' is picked up, with the blueprint that it began with' : ' has ended already'),
  ]);
  return open;
}

async function findEarlier({ id, options, session }: Run): Promise<Snapshot | undefined> {
  if (options.id === undefined) return undefined;
  try {
    return await session.sagas.open(id);
  } catch (thrown) {
    if ((thrown as SagaClientError).code === 'UNKNOWN_SAGA' && !needsEarlierRun(options)) return undefined;
    throw thrown;
  }
}
