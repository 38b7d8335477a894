import { setTimeout as sleep } from 'node:timers/promises';
import { APICallError } from '@ai-sdk/provider';
import { clip, messageOf } from '../../plan';
import { unlessAborted } from '../abort';
import type { Log } from '../handler';
import { ConnectionError } from '../http';
import { Mask } from '../mask';
import { providerSecrets, type ChosenModel } from './models';

const TRIES = 7;
const FIRST_WAIT_MS = 500;

interface Patience {
  signal: AbortSignal;
  log: Log;
  timeoutMs: number;
}

/** Calls a model until it replies, or the fault is one that waiting does not mend. What it throws names the cause. */
export async function persist<T>(model: ChosenModel, call: () => PromiseLike<T>, patience: Patience): Promise<T> {
  const { signal, log } = patience;
  const deadline = Date.now() + patience.timeoutMs;
  for (let tried = 1; ; tried++) {
    try {
      return await unlessAborted(call(), signal);
    } catch (thrown) {
      if (signal.aborted) throw new Error('it was stopped');
      const cause = `the model "${model.name}" ${explain(thrown, model)}`;
      if (!mayPass(thrown)) throw new Error(cause);
      if (tried === TRIES) throw new Error(`${cause} (tried ${TRIES} times)`);
      const asked = askedWait(thrown);
      const ms = asked ?? FIRST_WAIT_MS * 2 ** (tried - 1) * (1 + Math.random() / 4);
      if (Date.now() + ms >= deadline) {
        throw new Error(`${cause} (to wait ${Math.ceil(ms / 1000)} s for the next try would pass the time-out)`);
      }
      log.warn(`Trying again in ${(ms / 1000).toFixed(1)} s: ${cause}`);
      await unlessAborted(sleep(ms, undefined, { signal }), signal);
    }
  }
}

function mayPass(thrown: unknown): boolean {
  if (!APICallError.isInstance(thrown)) return thrown instanceof ConnectionError;
  // OpenAI reports an empty account as a 429. A reply that began well and cannot be read was cut on its way.
  return !thrown.responseBody?.includes('insufficient_quota') && (thrown.isRetryable || thrown.statusCode === 200);
}

function askedWait(thrown: unknown): number | undefined {
  const headers = (APICallError.isInstance(thrown) && thrown.responseHeaders) || {};
  const after = headers['retry-after'] ?? '';
  return [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Math.max(0, Date.parse(after) - Date.now()),
  ].find((ms) => ms >= 0);
}

function explain(thrown: unknown, { keyVariable }: ChosenModel): string {
  const mask = new Mask(providerSecrets().inErrors);
  const said = clip(mask.text(messageOf(thrown)), 1000);
  if (!APICallError.isInstance(thrown) || thrown.statusCode === undefined) return `could not be called: ${said}`;
  const { statusCode: status, responseBody: body = '' } = thrown;
  // The provider's own words are left out, because they quote a part of the key.
  if (status === 401) return `did not accept the key${keyVariable ? ` in ${keyVariable}` : ''} (HTTP 401)`;
  return `${meaningOf(status, body + said)} (HTTP ${status}): ${said}`;
}

function meaningOf(status: number, text: string): string {
  if (status === 200) return 'sent a reply that cannot be read';
  if (status === 403) return 'denied access';
  if (status === 404) return 'is unknown at its endpoint';
  if (status === 429) return text.includes('insufficient_quota') ? 'has no quota left' : 'is rate limited';
  if (status >= 500) return 'is failing or overloaded';
  const tooLong = status === 413 || /context[ _](length|window|size)|prompt is too long/i.test(text);
  return tooLong ? 'cannot take a conversation this long' : 'turned the request down';
}
