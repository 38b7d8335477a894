import { Context } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';

const HEARTBEAT_MS = 1000;

/** The run that scheduled this activity. */
export function ownSaga(): WorkflowHandle & { runId: string } {
  const { client, info } = Context.current();
  const { workflowId = '', runId = '' } = info.workflowExecution ?? {};
  return Object.assign(client.workflow.getHandle(workflowId, runId), { runId });
}

/** Heartbeats tell Temporal soon of a dead worker, and bring a cancel. Quick work sends none. */
export async function heartbeating<T>(work: () => Promise<T>): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
