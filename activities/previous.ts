import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError, type WorkflowExecutionInfo } from '@temporalio/client';
import { closingOf, ignore, narrowed, SAGAS, summaryOf } from '../src/archive';
import type { Found, Previous, Settings } from '../src/plan';
import { ownSaga } from './context';

const LIST_WAIT_MS = { first: 20, last: 5000 };

const GONE = "no earlier run of this saga is left: it never ran, or the namespace's retention has deleted it";
const TERMINATED = 'the saga was terminated, so it left no record to go on from';

/** The saga's other runs. Lists lag, and to go on from an older run would repeat effects, so it waits for a true one. */
async function earlierRuns(): Promise<WorkflowExecutionInfo[]> {
  const context = Context.current();
  const { workflowId, runId } = ownSaga();
  const query = narrowed(SAGAS, 'WorkflowId', workflowId);
  for (let wait = LIST_WAIT_MS.first; wait < LIST_WAIT_MS.last; wait *= 1.5) {
    const runs: WorkflowExecutionInfo[] = [];
    for await (const run of context.client.workflow.list({ query })) if (run.workflowId === workflowId) runs.push(run);
    const others = runs.filter((run) => run.runId !== runId);
    if (others.length < runs.length && others.every((run) => run.closeTime)) return others;
    await context.sleep(wait);
  }
  throw new Error("Temporal's list of workflows is behind.");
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
  const [last] = (await earlierRuns()).sort((a, b) => Number(b.closeTime) - Number(a.closeTime));
  const found = last && (await endingAt(last.runId));
  const summary = last && summaryOf(last);
  return found ? { ...found, settings, summary } : { settings, run: null, problem: GONE };
}
