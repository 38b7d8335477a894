import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError, type WorkflowExecutionInfo } from '@temporalio/client';
import { closingOf, ignore, literal, SAGAS } from '../src/archive';
import type { Found, Previous, SagaMemo, Settings } from '../src/plan';
import { ownSaga } from './context';

const LIST_WAIT_MS = 50;

const GONE = "no earlier run of this saga is left: it never ran, or the namespace's retention has deleted it";
const TERMINATED = 'the saga was terminated, so it left no record to go on from';

/** The run that closed last before this one began. */
async function lastRun(): Promise<WorkflowExecutionInfo | undefined> {
  const context = Context.current();
  const { workflowId, runId } = ownSaga();
  const query = `${SAGAS} AND WorkflowId = ${literal(workflowId)} AND ExecutionStatus != 'ContinuedAsNew'`;
  for (; ; await context.sleep(LIST_WAIT_MS)) {
    const runs: WorkflowExecutionInfo[] = [];
    for await (const run of context.client.workflow.list({ query })) runs.push(run);
    const others = runs.filter((run) => run.runId !== runId);
    // Lists lag. To go on from an older run would repeat effects, so the list must first show things as they are.
    if (others.length === runs.length || others.some((run) => !run.closeTime)) continue;
    return others.sort((a, b) => Number(b.closeTime) - Number(a.closeTime))[0];
  }
}

async function endingAt(run: string): Promise<Found | undefined> {
  const closing = await closingOf(Context.current().client, ownSaga().workflowId, run).catch(
    ignore(WorkflowNotFoundError),
  );
  if (!closing || 'continuedAs' in closing) return undefined;
  const { epilogue } = closing;
  if (!epilogue) return { run, problem: TERMINATED };
  if ('ending' in epilogue) return { run, ending: epilogue.ending };
  return epilogue.see === null ? undefined : endingAt(epilogue.see);
}

export async function previous(settings: Settings): Promise<Previous> {
  const last = await lastRun();
  const found = last && (await endingAt(last.runId));
  const summary = (last?.memo as SagaMemo | undefined)?.sagaloop;
  return found ? { ...found, settings, summary } : { settings, run: null, problem: GONE };
}
