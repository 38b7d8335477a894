import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { messageOf } from '../plan';
import type { Access } from './access/access';
import { tokenAccess } from './access/token';
import { Feeds } from './api/feeds';
import { createApp } from './app';
import { isLoopback, webUrl, WebSetupError, type WebOptions } from './options';

export { WebSetupError, type WebOptions } from './options';

export interface Web {
  /** The link to open. Without `oidc`, it holds the one-time token. */
  url: string;
  /** Resolves once no call to Temporal is under way, so that the connection can close next. */
  close(): Promise<void>;
}

/** Serves the page and its JSON API. */
export async function startWeb(options: WebOptions): Promise<Web> {
  const { host = '127.0.0.1', port = 0 } = options;
  if (options.temporalUi !== undefined) webUrl("address of Temporal's UI", options.temporalUi);
  const access = await accessFor(host, options);
  const feeds = new Feeds(options.sagas);
  const listener = getRequestListener(createApp(options, access, feeds).fetch, { overrideGlobalObjects: false });
  const answering = new Set<Promise<unknown>>();
  const server = createServer((request, response) => {
    const answer: Promise<unknown> = listener(request, response).finally(() => answering.delete(answer));
    answering.add(answer);
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (thrown) {
    throw new WebSetupError(`The page cannot listen on port ${port} of ${host}: ${messageOf(thrown)}`);
  }
  const bound = server.address() as AddressInfo;
  return {
    url: access.link(`http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`),
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await Promise.allSettled([closed, feeds.close(), ...answering]);
    },
  };
}

async function accessFor(host: string, { oidc }: WebOptions): Promise<Access> {
  if (oidc) return (await import('./access/oidc')).oidcAccess(oidc);
  if (isLoopback(host)) return tokenAccess();
  throw new WebSetupError(
    `Other machines can reach "${host}", so the page needs OpenID Connect there. Give it an issuer, or use 127.0.0.1.`,
  );
}
