import { EventEmitter, once } from 'node:events';
import type { SagaClient, Snapshot } from '../../client';
import { isClosed, type SagaState } from '../../plan';

/** Short enough that no proxy gives up on the request. */
const WAIT_MS = 20_000;
const IDLE_MS = WAIT_MS + 5_000;

interface Feed {
  latest: Snapshot;
  changes: EventEmitter;
  idle: NodeJS.Timeout;
  stop: AbortController;
  watching?: Promise<void>;
}

/** An id may be used again, and a terminated saga's revision does not rise. */
export function stampOf(state: SagaState): string {
  return `${Date.parse(state.started_at)}.${state.revision}.${state.status}`;
}

/** Watches each saga that someone has open, once for all of them, and keeps its latest snapshot to read rows from. */
export class Feeds {
  private readonly feeds = new Map<string, Feed>();
  private closed = false;

  constructor(private readonly sagas: SagaClient) {}

  async fresh(id: string): Promise<Snapshot> {
    return (await this.refresh(id)).latest;
  }

  /** At least as new as any snapshot that has been given out. */
  async recent(id: string): Promise<Snapshot> {
    return this.feeds.get(id)?.latest ?? this.fresh(id);
  }

  /** Waits until an open saga differs from this stamp, or for a while. */
  async after(id: string, stamp: string): Promise<Snapshot> {
    const held = this.feeds.get(id);
    const feed = held?.watching ? held : await this.refresh(id);
    feed.idle.refresh();
    const { state } = feed.latest;
    if (this.closed || stampOf(state) !== stamp || isClosed(state.status)) return feed.latest;
    const changed = once(feed.changes, 'change', { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => undefined);
    await Promise.race([changed, (feed.watching ??= this.watch(id, feed))]);
    return feed.latest;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.feeds.keys()].map((id) => this.drop(id)));
  }

  private async refresh(id: string): Promise<Feed> {
    const latest = await this.sagas.open(id);
    const feed = this.feeds.get(id) ?? {
      latest,
      changes: new EventEmitter().setMaxListeners(0),
      idle: setTimeout(() => void this.drop(id), IDLE_MS).unref(),
      stop: new AbortController(),
    };
    this.feeds.set(id, feed);
    feed.idle.refresh();
    advance(feed, latest);
    return feed;
  }

  private async watch(id: string, feed: Feed): Promise<void> {
    try {
      for await (const snapshot of this.sagas.watch(id, { signal: feed.stop.signal })) advance(feed, snapshot);
    } finally {
      delete feed.watching;
    }
  }

  private async drop(id: string): Promise<void> {
    const feed = this.feeds.get(id);
    clearTimeout(feed?.idle);
    feed?.stop.abort();
    this.feeds.delete(id);
    await feed?.watching?.catch(() => undefined);
  }
}

/** Reads overlap, so an older snapshot may arrive last. */
function advance(feed: Feed, next: Snapshot): void {
  const { state } = feed.latest;
  if (next.state.started_at === state.started_at && next.state.revision < state.revision) return;
  const changed = stampOf(next.state) !== stampOf(state);
  feed.latest = next;
  if (changed) feed.changes.emit('change');
}
