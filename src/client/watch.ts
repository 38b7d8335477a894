import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { isClosed } from '../plan';
import { drain } from './connection';
import type { Reader } from './reader';
import { Remote } from './remote';
import type { Snapshot } from './snapshot';

const WAIT_MS = { least: 100, most: 1000 };
/** A query takes time from the saga itself, so a watcher rests this many times as long as its last one took. */
const REST = 4;

/** A description costs no worker and no billed action, so the saga is queried only when that has changed. */
export async function* watch(
  client: Client,
  id: string,
  reader: Reader,
  signal?: AbortSignal,
): AsyncGenerator<Snapshot, void, void> {
  const left = new AbortController();
  const stop = signal ? AbortSignal.any([left.signal, signal]) : left.signal;
  setMaxListeners(0, stop);
  const remote = new Remote(client, id, stop);
  const closing: Promise<void>[] = [];
  let wake = new AbortController();
  let seen: string | undefined;
  let wait = WAIT_MS.least;
  try {
    while (!stop.aborted) {
      const at = await remote.locate();
      if (seen === undefined && at.open) {
        const hurry = (): void => wake.abort();
        closing.push(client.withAbortSignal(stop, () => remote.closed(at.run)).then(hurry, hurry));
      }
      if (at.mark === seen) {
        wait = Math.min(1.5 * wait, WAIT_MS.most);
      } else {
        const start = Date.now();
        const snapshot = await reader.read(remote, at);
        wait = Math.min(Math.max(REST * (Date.now() - start), WAIT_MS.least), 2 * WAIT_MS.most);
        seen = at.mark;
        // A saga says that it has ended a moment before its workflow closes, and until then it cannot be resumed.
        if (!isClosed(snapshot.state.status)) yield snapshot;
        else if (!at.open) return yield snapshot;
      }
      await sleep(wait, undefined, { signal: AbortSignal.any([stop, wake.signal]) }).catch(() => {
        wake = new AbortController();
      });
    }
  } catch (thrown) {
    if (!stop.aborted) throw thrown;
  } finally {
    left.abort();
    await drain(client, closing);
  }
}
