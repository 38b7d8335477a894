import { fromBytes } from '../src/archive';
import type { Entry, Outcome, RunRequest } from '../src/plan';
import { pull } from './archive';

const MAX_KEPT = 100;

/**
 * The conversations that this worker last moved. History holds each entry once, so a move is not sent the earlier
 * ones: it finds them here, or asks the saga.
 */
export class Threads {
  private readonly kept = new Map<string, Entry[]>();

  async conversationOf({ task, thread }: RunRequest): Promise<Entry[] | undefined> {
    if (task.job.kind !== 'reason' || !thread) return undefined;
    const key = `${task.key}/${thread.after ?? ''}`;
    const entries = [...(this.kept.get(key) ?? []), ...thread.fresh];
    this.kept.delete(key);
    if (entries.length === task.job.entries) return entries;
    return fromBytes(await pull({ of: 'conversation', seq: task.seq })) as Entry[];
  }

  keep({ task, ticket }: RunRequest, conversation: Entry[] | undefined, outcome: Outcome): void {
    if (!conversation || outcome.kind !== 'moved') return;
    this.kept.set(`${task.key}/${ticket}`, [...conversation, ...(outcome.entries ?? [])]);
    const [oldest] = this.kept.keys();
    if (oldest !== undefined && this.kept.size > MAX_KEPT) this.kept.delete(oldest);
  }
}
