import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import { fromBytes, openParcel, pullParts } from '../archive';
import { QUERIES, sagaError, type SagaRecord, type SealedPage, type StoredRow } from '../plan';
import { unknownSaga } from './errors';
import type { Closed, Location, Remote } from './remote';
import { Snapshot } from './snapshot';

const MAX_PAGES_KEPT = 16;

/** A terminated run had no say in how it closed, so its record still shows work under way. */
function asTerminated(record: SagaRecord, { closedAt }: Location): SagaRecord {
  const error = sagaError('TERMINATED', 'the workflow was terminated, so nothing more was undone');
  const rows = record.rows.map((row): StoredRow => {
    if (row.status === 'PENDING') return { ...row, status: 'SKIPPED' };
    if (row.undo?.status === 'RUNNING') return { ...row, undo: { ...row.undo, status: 'FAILED', error } };
    return row.status === 'RUNNING' || row.status === 'AWAITING_HUMAN' ? { ...row, status: 'FAILED', error } : row;
  });
  const ended_at = (closedAt ?? new Date()).toISOString();
  return { ...record, rows, state: { ...record.state, status: 'FAILED', error, ended_at, gates: [], stuck: [] } };
}

/** Reads sagas' records. A sealed page never changes, so the last few are kept. */
export class Reader {
  private readonly pages = new Map<string, StoredRow[]>();

  constructor(private readonly client: Client) {}

  read(remote: Remote, at: Location): Promise<Snapshot> {
    const live = async (): Promise<Snapshot | null> => {
      const record = await this.pull(remote, undefined);
      return record && this.snapshot(record, at.run);
    };
    return remote.ask(at, live, (closed) => this.readClosed(remote, at, closed));
  }

  async readClosed(remote: Remote, at: Location, { run = at.run, ending }: Closed): Promise<Snapshot> {
    if (ending) return this.snapshot(ending.record, run);
    // A terminated run leaves no ending, but a worker can replay it.
    const record = await remote.askWorker(at.taskQueue, () => this.pull(remote, run));
    return this.snapshot(asTerminated(record, at), run);
  }

  private async pull(remote: Remote, run: string | undefined): Promise<SagaRecord | null> {
    const parts = await pullParts({ of: 'record' }, (request) => remote.query(run, QUERIES.part, request));
    return parts && (fromBytes(parts) as SagaRecord);
  }

  private snapshot(record: SagaRecord, run: string): Snapshot {
    return new Snapshot(record, run, (page) => this.readPage(record.state.id, page));
  }

  private async readPage(id: string, { seal }: SealedPage): Promise<StoredRow[]> {
    const key = seal.join();
    const rows =
      this.pages.get(key) ??
      (await openParcel<StoredRow[]>(this.client, { seal }).catch((thrown: unknown) => {
        throw thrown instanceof WorkflowNotFoundError ? unknownSaga(id) : thrown;
      }));
    this.pages.delete(key);
    this.pages.set(key, rows);
    const [oldest = ''] = this.pages.keys();
    if (this.pages.size > MAX_PAGES_KEPT) this.pages.delete(oldest);
    return rows;
  }
}
