import { isCancellation, proxyActivities, sleep } from '@temporalio/workflow';
import type { Activities, BlueprintListing, Notice } from '../src/plan';
import { local, PERSISTENT, recorded } from './activities';

/** Holds its second argument for a saga. It ends when released, or when the saga is gone. */
export async function sagaloopChunk(sagaId: string): Promise<void> {
  try {
    while (await recorded('sagaloop.isOpen', sagaId)) await sleep('30 days');
  } catch (thrown) {
    if (!isCancellation(thrown)) throw thrown;
  }
}

/** Delivers one notice. As a workflow of its own, it can go on trying after its saga has closed. */
export async function sagaloopNotice(notice: Notice): Promise<void> {
  const delivery = proxyActivities<Activities>({
    ...PERSISTENT,
    startToCloseTimeout: '1m',
    scheduleToCloseTimeout: '3 days',
    retry: { initialInterval: '1s', maximumInterval: '5m' },
  });
  await delivery['sagaloop.notify'](notice);
}

export function sagaloopCatalog(): Promise<BlueprintListing[]> {
  return local('sagaloop.catalog');
}
