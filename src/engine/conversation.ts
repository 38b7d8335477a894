import { byteSize, clip, LIMITS, sagaError, type Act, type Entry, type SagaError, type StoredRow } from '../plan';
import { weigh } from './ledger';
import type { Saga } from './saga';
import type { Effort } from './state';

const MAX_TOOL_CALLS_KEPT = 200;
const MAX_TOOL_RESULT_KEPT = 1000;

export function startConversation(saga: Saga, effort: Effort, prompt: string): void {
  effort.conversation = { entries: [], bytes: 0, next: 'model' };
  converse(saga, effort, [{ role: 'prompt', text: prompt }]);
}

export function converse(saga: Saga, { conversation }: Effort, entries: Entry[]): void {
  if (!conversation) return;
  const bytes = byteSize(entries);
  conversation.entries.push(...entries);
  conversation.bytes += bytes;
  saga.state.bytes.conversations += bytes;
}

export function endConversation(saga: Saga, effort: Effort): void {
  if (!effort.conversation) return;
  saga.state.bytes.conversations -= effort.conversation.bytes;
  effort.conversation = undefined;
}

export function overLength({ state }: Saga): SagaError | undefined {
  if (state.bytes.conversations <= LIMITS.conversationBytes) return undefined;
  return sagaError('PAYLOAD_TOO_LARGE', 'the conversations that are open have passed 12 MiB together');
}

/** The conversation goes when its row settles. This much of it stays on record. */
export function recordToolCalls(saga: Saga, row: StoredRow, act: Act, entries: Entry[]): void {
  for (const entry of entries) {
    if (entry.role !== 'tool' || (act.toolCalls ??= []).length >= MAX_TOOL_CALLS_KEPT) continue;
    const text = JSON.stringify(entry.arguments);
    const call = {
      name: entry.name,
      arguments: text.length > LIMITS.messageLength ? clip(text, LIMITS.messageLength) : entry.arguments,
      result: clip(entry.result, MAX_TOOL_RESULT_KEPT),
      failed: entry.failed,
    };
    act.toolCalls.push(call);
    weigh(saga, row, byteSize(call));
  }
}
