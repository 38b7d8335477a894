import {
  byteSize,
  KiB,
  LIMITS,
  messageOf,
  NO_USAGE,
  type Entry,
  type Outcome,
  type ReasonJob,
  type Spending,
  type Task,
} from '../../plan';
import { failure } from '../failure';
import type { ToolContext } from '../tools/tool';
import type { Toolbox } from '../tools/toolbox';
import { advance, type Standing } from './advance';
import { nextCall, resultEntry, workingTools, type ToolCall } from './conversation';
import { readFacts } from './facts';
import type { ChosenModel } from './models';
import { unpriced } from './prices';
import { readSimpleReply } from './simple';
import { callTool } from './work';

/** For what stands round an output of the full size: field names, and the record of a last tool call. */
const ALLOWANCE = 128 * KiB;

interface MoveContext extends ToolContext {
  task: Task<ReasonJob>;
  model: ChosenModel;
  toolbox: Toolbox;
}

/** One move of a conversation: one model call or one tool call. The outcome holds only the entries that it added. */
export async function makeMove(before: Entry[], context: MoveContext): Promise<Outcome> {
  const entries = [...before];
  const spent: Spending = {};
  let standing: Standing;
  try {
    standing = await move(entries, spent, context);
  } catch (thrown) {
    standing = failure(context.setting.mask.text(messageOf(thrown)));
  }
  // Once the conversation is over, only its tool calls are of use, for the row's record.
  const over = standing.kind === 'completed' || standing.kind === 'failed';
  const added = entries.slice(before.length).filter(({ role }) => !over || role === 'tool');
  const bytes = byteSize({ ...standing, entries: added });
  if (bytes <= LIMITS.valueBytes + ALLOWANCE) return { ...standing, ...spent, entries: added };
  const message = `one move of the conversation came to ${bytes} bytes, and the limit is 1 MiB`;
  return { ...failure(message, over ? 'refused' : 'none', 'PAYLOAD_TOO_LARGE'), ...spent };
}

/** Adds to `entries` and `spent` as it goes, so that what has happened is reported even if it then throws. */
async function move(entries: Entry[], spent: Spending, context: MoveContext): Promise<Standing> {
  const { task } = context;
  // The engine adds a person's answer, and does not know what else the model had asked for in that reply.
  if (entries.at(-1)?.role === 'answer') {
    const standing = advance(task, entries);
    if (standing.kind !== 'moved') return standing;
  }
  const call = nextCall(entries);
  const ending = await (call ? toolMove(call, entries, spent, context) : modelMove(entries, spent, context));
  return ending ?? advance(task, entries);
}

async function modelMove(entries: Entry[], spent: Spending, context: MoveContext): Promise<Standing | undefined> {
  const { task, model, toolbox, signal } = context;
  const { agent, sources, priced } = task.job;
  const refused = priced && unpriced(model);
  if (refused) return failure(refused);
  const tools = await toolbox.find(workingTools(agent), sources, signal);
  const { takeTurn } = await import('./turn');
  const { parts, usage, problem } = await takeTurn(task, model, entries, tools, context);
  spent.usage = usage;
  if (problem) return failure(problem);
  if (agent.simple) return readSimpleReply(task, parts);
  entries.push({ role: 'model', content: parts });
  return undefined;
}

async function toolMove(
  call: ToolCall,
  entries: Entry[],
  spent: Spending,
  context: MoveContext,
): Promise<Standing | undefined> {
  const { task, toolbox, setting, signal } = context;
  const tool = await toolbox.get(call.name, task.job.sources, signal);
  signal.throwIfAborted();
  const result = await callTool(tool, call, entries, context);
  spent.usage = { ...NO_USAGE, tool_calls: 1 };
  spent.wrote = tool.writes && result.ran;
  const effect = spent.wrote ? 'unknown' : 'none';
  // A call that was cut short gets no entry, so that the worker that takes over makes it again.
  if (signal.aborted && result.kind !== 'returned') return failure(`the call of "${call.name}" was stopped`, effect);
  if (result.kind === 'returned') {
    const data = readFacts(task.job.agent, call.name, result.data);
    entries.push(resultEntry(call, result.text, { data: data && setting.mask.json(data) }));
    return undefined;
  }
  entries.push(resultEntry(call, result.text, { failed: true }));
  // A model that was told of an unknown result would send the call again.
  return result.kind === 'unknown' ? failure(result.text, effect) : undefined;
}
