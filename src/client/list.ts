import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { hasSearchAttributes, narrowed, OPEN_SAGAS, SAGAS, summaryOf } from '../archive';
import { isClosed, SEARCH_ATTRIBUTES, type SagaStatus, type SagaSummary } from '../plan';

/** So many of the largest memos fit the 4 MB that a client takes in one message. */
const PAGE_SIZE = 400;

export interface ListOptions {
  status?: SagaStatus;
  blueprint?: string;
  limit?: number;
}

export interface SagaListing extends SagaSummary {
  id: string;
  started_at: string;
  ended_at: string | null;
}

function listingOf(run: WorkflowExecutionInfo): SagaListing {
  const times = { started_at: run.startTime.toISOString(), ended_at: run.closeTime?.toISOString() ?? null };
  return { id: run.workflowId, ...summaryOf(run), ...times };
}

/** Lists sagas from their memos, with no query to any of them. */
export class Lister {
  private searchable?: Promise<boolean>;

  constructor(private readonly client: Client) {}

  async *list({ status, blueprint, limit = Infinity }: ListOptions): AsyncGenerator<SagaListing> {
    if (limit < 1) return;
    // A saga that was resumed has several runs. The latest is listed first, and alone counts.
    const seen = new Set<string>();
    let count = 0;
    const query = await this.queryFor({ status, blueprint });
    for await (const run of this.client.workflow.list({
      query,
      pageSize: Math.min(Math.max(2 * limit, 100), PAGE_SIZE),
    })) {
      if (seen.has(run.workflowId)) continue;
      seen.add(run.workflowId);
      const listing = listingOf(run);
      if ((status && listing.status !== status) || (blueprint && listing.blueprint !== blueprint)) continue;
      yield listing;
      if (++count >= limit) return;
    }
  }

  private async queryFor({ status, blueprint }: ListOptions): Promise<string> {
    // To ask for a closed status would also find the earlier runs of a saga that has since gone on.
    const open = status && !isClosed(status) ? status : undefined;
    const query = open ? OPEN_SAGAS : SAGAS;
    if (!(open ?? blueprint) || !(await (this.searchable ??= hasSearchAttributes(this.client)))) return query;
    // A saga that began before the attributes were registered has none.
    const byStatus = narrowed(query, SEARCH_ATTRIBUTES.status, open, { orUnset: true });
    return narrowed(byStatus, SEARCH_ATTRIBUTES.blueprint, blueprint, { orUnset: true });
  }

  async *open(): AsyncGenerator<SagaListing> {
    for await (const run of this.client.workflow.list({ query: OPEN_SAGAS, pageSize: PAGE_SIZE })) yield listingOf(run);
  }
}
