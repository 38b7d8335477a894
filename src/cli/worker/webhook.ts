import { unescape } from 'node:querystring';
import type { Notice } from '../../plan';
import { badUsage } from '../errors';

/** A webhook's URL is often its secret, so no error repeats it. */
export function webhook(text: string): (notice: Notice, context: { signal: AbortSignal }) => Promise<void> {
  const url = URL.parse(text);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') throw badUsage('--notify-url must be an http(s) URL.');
  const login = unescape(`${url.username}:${url.password}`);
  const authorization = login !== ':' && { authorization: `Basic ${Buffer.from(login).toString('base64')}` };
  url.username = url.password = '';

  return async (notice, { signal }) => {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...authorization },
      body: JSON.stringify(notice),
      redirect: 'manual',
      signal,
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`the webhook answered ${response.status}`);
  };
}
