import { hostname } from 'node:os';
import { Context } from '@temporalio/activity';
import { livePollers } from '../archive';

/** A worker's identity ends in its catalog's fingerprint, which is how workers learn that a deploy is under way. */
export function identityWith(fingerprint: string, identity = `${process.pid}@${hostname()}`): string {
  return `${identity} sagaloop:${fingerprint}`;
}

/** The fingerprints of the workers that poll the current activity's task queue. */
export async function catalogsInUse(): Promise<string[]> {
  const { client, info } = Context.current();
  const identities = await livePollers(client, info.taskQueue);
  return [...new Set(identities.flatMap((identity) => / sagaloop:(\w+)$/.exec(identity)?.[1] ?? []))];
}
