import { clip, LIMITS, type Receipt } from '../plan';
import { decide } from './decisions';
import { operate } from './operator';
import { parseRequest, peek } from './requests';
import type { Event, Saga } from './saga';

const MAX_REFUSED = 100;
const MAX_RECEIPTS = 1000;

export function receiptOf({ state }: Saga, requestId: string | null): Receipt | undefined {
  return state.receipts.findLast(([id]) => id === requestId)?.[1];
}

export function receiveSignal(saga: Saga, signal: Event & { type: 'signal' }): void {
  const requestId = peek(signal.payload, 'request_id');
  if (receiptOf(saga, requestId)) return;
  const { name } = signal;
  const request = parseRequest(name, signal.payload);
  let cause: string | undefined;
  if (typeof request === 'string') cause = request;
  else if (name === 'resume' || name === 'retry' || name === 'skip_undo') cause = operate(saga, name, request);
  else cause = decide(saga, name, request, signal.outputProblem);
  if (cause === undefined) keepReceipt(saga, requestId, { accepted: true });
  else refuse(saga, signal, cause);
}

export function refuse(saga: Saga, { name, payload }: Omit<Event & { type: 'signal' }, 'type'>, why: string): void {
  const { refused } = saga.state;
  const cause = clip(why, LIMITS.messageLength);
  const at = new Date(saga.now).toISOString();
  refused.push({ signal: name, row: peek(payload, 'row'), actor: peek(payload, 'actor'), cause, at });
  if (refused.length > MAX_REFUSED) refused.shift();
  keepReceipt(saga, peek(payload, 'request_id'), { accepted: false, cause });
}

function keepReceipt({ state: { receipts } }: Saga, requestId: string | null, receipt: Receipt): void {
  if (!requestId) return;
  receipts.push([requestId, receipt]);
  if (receipts.length > MAX_RECEIPTS) receipts.shift();
}
