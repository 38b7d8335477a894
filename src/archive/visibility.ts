import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { bareSummary, isClosed, SEARCH_ATTRIBUTES, WORKFLOWS, type SagaMemo, type SagaSummary } from '../plan';

export const SAGAS = `WorkflowType = '${WORKFLOWS.saga}' AND ExecutionStatus != 'ContinuedAsNew'`;
export const OPEN_SAGAS = `WorkflowType = '${WORKFLOWS.saga}' AND ExecutionStatus = 'Running'`;

/**
 * Narrows a list filter to where `name` is `value`, or is not set. A value that would need escaping leaves the filter
 * as it is, since the server does not match escapes reliably. So the caller must also check what it gets.
 */
export function narrowed(query: string, name: string, value: string | undefined, { orUnset = false } = {}): string {
  if (!value || /['"\\\p{Cc}]/u.test(value)) return query;
  return `${query} AND (${name} = '${value}'${orUnset ? ` OR ${name} IS NULL` : ''})`;
}

/** Asks by using them, since Temporal Cloud lets no worker list a namespace's attributes. */
export function hasSearchAttributes(client: Client): Promise<boolean> {
  const query = Object.values(SEARCH_ATTRIBUTES).map((name) => `${name} = 'probe'`);
  return client.workflow.count(query.join(' AND ')).then(
    () => true,
    () => false,
  );
}

/** A poll lasts a minute, so a worker that has not begun one for longer is gone. */
const POLL_SECONDS = 70;

/** The identities of the workers that poll a task queue. */
export async function livePollers(client: Client, name: string): Promise<string[]> {
  const { namespace } = client.options;
  const { pollers } = await client.workflowService.describeTaskQueue({ namespace, taskQueue: { name } });
  const since = Date.now() / 1000 - POLL_SECONDS;
  return pollers.flatMap(({ identity, lastAccessTime }) =>
    Number(lastAccessTime?.seconds) > since ? (identity ?? '') : [],
  );
}

/** A run that completes does not spend an upsert on saying so, and one that is terminated cannot. */
export function summaryOf({
  memo,
  status,
  closeTime,
}: Pick<WorkflowExecutionInfo, 'memo' | 'status' | 'closeTime'>): SagaSummary {
  const summary = (memo as SagaMemo | undefined)?.sagaloop ?? bareSummary('');
  if (!closeTime || status.name === 'CONTINUED_AS_NEW' || isClosed(summary.status)) return summary;
  const { blueprint } = summary;
  return status.name === 'COMPLETED'
    ? bareSummary(blueprint, 'COMPLETED')
    : bareSummary(blueprint, 'FAILED', 'TERMINATED');
}
