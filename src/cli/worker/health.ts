import { once } from 'node:events';
import { createServer } from 'node:http';
import { messageOf } from '../../plan';
import type { Endpoint } from '../command';
import { badUsage } from '../errors';

/** `/healthz` answers while the process lives, and `/readyz` while `isReady` says so. They end with the process. */
export async function serveHealth({ host, port }: Endpoint, isReady: () => Promise<boolean>): Promise<void> {
  const statusOf = async (path: string | undefined): Promise<[number, string]> => {
    if (path === '/healthz') return [200, 'ok'];
    if (path !== '/readyz') return [404, 'try /healthz or /readyz'];
    return (await isReady().catch(() => false)) ? [200, 'ready'] : [503, 'not ready'];
  };
  const server = createServer((request, response) => {
    void statusOf(request.url?.split('?')[0]).then(([status, text]) =>
      response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`),
    );
  });
  await once(server.listen(port, host).unref(), 'listening').catch((thrown: unknown) => {
    throw badUsage(`--health cannot listen: ${messageOf(thrown)}`);
  });
}
