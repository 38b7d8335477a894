import { createHash } from 'node:crypto';
import { schemaProblem } from '../../expr/schema';
import { isObject, messageOf, type Entry, type Json, type JsonObject } from '../../plan';
import { Capture } from '../shell/capture';
import { RESULT_BYTES, type Tool, type ToolContext, type ToolResult } from '../tools/tool';
import { exchangesOf, type ToolCall } from './conversation';

/** Makes one tool call. `ran` is false if its arguments stopped it. The text is masked, and cut to fit. */
export async function callTool(
  tool: Tool,
  call: ToolCall,
  entries: Entry[],
  context: ToolContext,
): Promise<ToolResult & { ran: boolean }> {
  // A copy, because the check fills in defaults, and a handler may change what it is given.
  const args = JSON.parse(JSON.stringify(call.arguments)) as JsonObject;
  const problem = tool.checksArguments ? undefined : schemaProblem(tool.schema, args, 'arguments', true);
  const task = { ...context.task, key: keyOf(context.task.key, call, entries) };
  const result: ToolResult = problem
    ? { kind: 'failed', text: `Not run: ${problem}` }
    : await tool
        .run(args, { ...context, task })
        .catch((thrown: unknown) => ({ kind: 'failed', text: messageOf(thrown) }));

  const capture = new Capture(context.setting.mask);
  capture.add(Buffer.from(result.text));
  const notice =
    capture.bytes > RESULT_BYTES ? '\n[The result was too long, and its middle is left out. Ask for less.]' : '';
  return { ...result, text: capture.text(RESULT_BYTES) + notice, ran: !problem };
}

/**
 * From what is called and how often, not from its place: a row's next attempt starts a new conversation, in which
 * the same call must have the same key, and another call must never have it.
 */
function keyOf(rowKey: string, call: ToolCall, entries: Entry[]): string {
  const identity = identityOf(call);
  const repeats = exchangesOf(entries).filter((each) => each.result && identityOf(each.call) === identity).length;
  return `${rowKey}-${createHash('sha256').update(identity).digest('hex').slice(0, 16)}-${repeats}`;
}

function identityOf({ name, arguments: args }: ToolCall): string {
  return JSON.stringify([name, args], (_, value: Json) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}
