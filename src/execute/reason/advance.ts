import { schemaProblem } from '../../expr/schema';
import { isObject, type Entry, type Json, type JsonObject, type Outcome, type ReasonJob, type Task } from '../../plan';
import { failure } from '../failure';
import { ASK_HUMAN, isSubmit, latestResults, nextCall, resultEntry, SUBMIT, type ToolCall } from './conversation';
import { gatherFacts } from './facts';
import { denying } from './guardrails';

/** How often a model is told that its output is invalid, or that it has submitted none. */
const CORRECTIONS = 3;
const INVALID = 'The output was not accepted:';

/** Where a conversation stands once a move is over. */
export type Standing = Exclude<Outcome, { kind: 'lost' | 'unstarted' }>;

/**
 * Answers every call that needs no work, by adding to `entries`, and says what comes next.
 * So a refused call costs no activity, and the engine knows which budget the next move draws on.
 */
export function advance(task: Task<ReasonJob>, entries: Entry[]): Standing {
  for (let call = nextCall(entries); call; call = nextCall(entries)) {
    const verdict = objection(task, call, entries) ?? accept(task, call, entries);
    if (typeof verdict !== 'string') return verdict;
    entries.push(resultEntry(call, verdict, { failed: true }));
  }
  const { maxTurns } = task.job.agent;
  if (entries.filter(({ role }) => role === 'model').length >= maxTurns) {
    const message = `the model submitted no output in ${maxTurns} turns, which is the step's "max_turns"`;
    return failure(message, 'none', task.undo ? 'STEP_FAILED' : 'BUDGET_EXCEEDED');
  }
  if (entries.at(-1)?.role === 'model') {
    if (entries.filter(({ role }) => role === 'note').length >= CORRECTIONS) {
      return failure(`the model went on replying with text, and did not call ${SUBMIT}`);
    }
    entries.push({ role: 'note', text: `Nobody reads that reply. Go on with a tool, or finish by calling ${SUBMIT}.` });
  }
  return { kind: 'moved', next: 'model' };
}

/** Why a call is not made, in words for the model. */
function objection({ job: { agent } }: Task<ReasonJob>, call: ToolCall, entries: Entry[]): string | undefined {
  const earlier = latestResults(entries);
  if (call.name !== ASK_HUMAN && earlier.some(({ role }) => role === 'answer')) {
    return 'Not run, because you wrote this call before you had the answer. Call again if it still holds.';
  }
  if (isSubmit(call.name)) {
    const troubled = earlier.some((result) => result.role === 'tool' && result.failed);
    return troubled ? 'Not taken, because another call in the same reply failed. Read its result first.' : undefined;
  }
  const guardrail = denying(agent.guardrails ?? [], call);
  if (guardrail) return `Denied: ${guardrail.reason ?? 'a guardrail forbids this call'}`;
  if (!agent.tools.includes(call.name)) {
    return `There is no tool "${call.name}" in this step. You have: ${[...agent.tools, SUBMIT].join(', ')}.`;
  }
  return isObject(call.arguments) ? undefined : 'Not run: the arguments must be one JSON object.';
}

function accept(task: Task<ReasonJob>, call: ToolCall, entries: Entry[]): Standing | string {
  if (isSubmit(call.name)) return submit(task, call.arguments, entries);
  if (call.name !== ASK_HUMAN) return { kind: 'moved', next: 'tool' };
  const { question } = call.arguments as JsonObject;
  return typeof question === 'string' && question.trim() ? { kind: 'asked', question } : 'Give a "question", as text.';
}

function submit(task: Task<ReasonJob>, output: Json, entries: Entry[]): Standing | string {
  const problem = outputProblem(task, output);
  if (!problem) return { kind: 'completed', output, facts: gatherFacts(task.job.agent, entries) };
  const told = entries.filter(
    (entry) => entry.role === 'tool' && isSubmit(entry.name) && entry.result.startsWith(INVALID),
  );
  if (told.length < CORRECTIONS) return `${INVALID} ${problem}. Mend it, and submit again.`;
  const message = `the model's output was still invalid after ${CORRECTIONS} corrections: ${problem}`;
  return refusal(task, message, output);
}

export function outputProblem({ outputSchema, undo }: Task, output: Json): string | undefined {
  if (!isObject(output)) return 'output must be one JSON object';
  if (outputSchema) return schemaProblem(outputSchema, output, 'output');
  return Object.keys(output).length === 0 && !undo ? 'output must have at least one field' : undefined;
}

/** The engine does not try a refused result again, and an undo must get all of its attempts. */
export function refusal({ undo }: Task, message: string, output: Json): Standing {
  return { ...failure(message, undo ? 'none' : 'refused', 'OUTPUT_INVALID'), output };
}
