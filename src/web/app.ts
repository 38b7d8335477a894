import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { compress } from 'hono/compress';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { SagaClientError } from '../client';
import { LIMITS, messageOf } from '../plan';
import type { Access, SignedIn } from './access/access';
import { actions } from './api/actions';
import type { Feeds } from './api/feeds';
import { lists } from './api/lists';
import { reads } from './api/reads';
import { ownOrigin, signedIn, strictHeaders } from './guards';
import type { WebOptions } from './options';
import { Problem } from './problem';
import type { ApiProblem, Me } from './wire';

const STATUS_OF: Record<SagaClientError['code'], ContentfulStatusCode> = {
  UNKNOWN_SAGA: 404,
  UNKNOWN_ROW: 404,
  UNKNOWN_BLUEPRINT: 404,
  INVALID_INPUT: 422,
  ALREADY_STARTED: 409,
  REFUSED: 409,
  NO_WORKER: 503,
};

export function createApp(options: WebOptions, access: Access, feeds: Feeds): Hono<SignedIn> {
  const {
    sagas,
    temporalUi,
    namespace = 'default',
    assets = join(__dirname, 'web'),
    onError = console.error,
  } = options;
  const app = new Hono<SignedIn>();

  app.get('/healthz', (c) => c.text('ok\n'));
  app.use(strictHeaders, ownOrigin(access));
  app.use(async (c, next) => {
    await next();
    // An asset's name holds a hash of its content.
    const lasting = c.res.ok && c.req.path.startsWith('/assets/');
    c.header('Cache-Control', lasting ? 'public, max-age=31536000, immutable' : 'no-store');
  });
  app.use('/api/*', signedIn(access));
  app.use(
    bodyLimit({
      maxSize: 2 * LIMITS.valueBytes,
      onError: () => {
        throw new Problem(413, 'PAYLOAD_TOO_LARGE', 'The request is too large. An input or output may be 1 MiB.');
      },
    }),
  );

  app.route('/', access.routes);
  app.get('/api/me', (c) => c.json<Me>({ ...c.var.person, login: access.kind, namespace }));
  app.route('/api', lists(sagas));
  app.route('/api', reads(sagas, feeds, { temporalUi, namespace }));
  app.route('/api', actions(sagas));
  app.get('/assets/*', compress(), serveStatic({ root: assets }));
  app.on('GET', ['/', '/inbox', '/start', '/sagas/:id'], serveStatic({ path: join(assets, 'index.html') }));

  app.notFound((c) => c.json<ApiProblem>({ code: 'NOT_FOUND', message: `Nothing is at ${c.req.path}.` }, 404));
  app.onError((thrown, c) => {
    const answer = (code: string, status: ContentfulStatusCode): Response =>
      c.json<ApiProblem>({ code, message: messageOf(thrown) }, status);
    if (thrown instanceof Problem) return answer(thrown.code, thrown.status);
    if (thrown instanceof SagaClientError) return answer(thrown.code, STATUS_OF[thrown.code]);
    onError(thrown);
    return answer('INTERNAL', 500);
  });
  return app;
}
