import { Hono, type Context } from 'hono';
import { z } from 'zod';
import type { SagaClient, Snapshot } from '../../client';
import type { Row } from '../../plan';
import { leadingIndex } from '../focus';
import { Problem } from '../problem';
import { queryOf } from '../request';
import { MAX_ROWS, type RowBrief, type SagaHead } from '../wire';
import { stampOf, type Feeds } from './feeds';

const INDEX = z.coerce.number().int().min(0);
const WINDOW = { from: INDEX.default(0), limit: INDEX.min(1).max(MAX_ROWS).default(100) };

interface TemporalUi {
  temporalUi: string | undefined;
  namespace: string;
}

export function reads(sagas: SagaClient, feeds: Feeds, ui: TemporalUi): Hono {
  /** The page asks for `recent`, so that one change costs one read from Temporal, however many parts it shows. */
  function snapshotFor(c: Context<object, '/sagas/:id'>): Promise<Snapshot> {
    const id = c.req.param('id');
    return c.req.query('recent') === undefined ? feeds.fresh(id) : feeds.recent(id);
  }

  const routes = new Hono();
  routes
    .get('/sagas/:id', async (c) => {
      const after = c.req.query('after');
      const snapshot = await (after === undefined ? snapshotFor(c) : feeds.after(c.req.param('id'), after));
      const { state, outline } = snapshot;
      const head: SagaHead = { state, outline, stamp: stampOf(state), temporal_url: temporalUrl(ui, snapshot) };
      return Response.json(head);
    })
    .get('/sagas/:id/input', async (c) => Response.json((await snapshotFor(c)).input))
    .get('/sagas/:id/overview', async (c) => c.json((await overviewOf(await snapshotFor(c))).map(brief)))
    .get('/sagas/:id/rows', async (c) => {
      const window = queryOf(c, WINDOW);
      return c.json((await (await snapshotFor(c)).rows(window)).map(brief));
    })
    .get('/sagas/:id/rows/:seq{[0-9]+}', async (c) => {
      const from = Number(c.req.param('seq'));
      const [row] = await (await snapshotFor(c)).rows({ from, limit: 1 });
      if (row?.forward_seq !== from) throw new Problem(404, 'UNKNOWN_ROW', `The saga has no row number ${from}.`);
      return Response.json(row);
    })
    .get('/sagas/:id/loops/:loop', async (c) => {
      const { from, limit } = queryOf(c, WINDOW);
      const snapshot = await snapshotFor(c);
      const id = c.req.param('loop');
      const node = snapshot.outline.find((each) => each.loop && each.id === id);
      if (!node) throw new Problem(404, 'UNKNOWN_ROW', `The saga has no loop "${id}".`);
      const most = Math.floor(MAX_ROWS / node.body.length);
      return c.json((await snapshot.iterations(id, { from, limit: Math.min(limit, most) })).map(brief));
    })
    .get('/sagas/:id/preview', async (c) => {
      const recovery = queryOf(c, { op: z.enum(['resume', 'retry']), row: z.string().optional() });
      return c.json(await sagas.preview(c.req.param('id'), recovery));
    });
  return routes;
}

/** The rows of each step outside a loop, and of each loop's leading iteration. */
async function overviewOf(snapshot: Snapshot): Promise<Row[]> {
  const { state, outline } = snapshot;
  const rows: Row[] = [];
  for (const { id } of outline) {
    rows.push(...(await snapshot.iterations(id, { from: leadingIndex(state, id), limit: 1 })));
  }
  return rows;
}

function brief(row: Row): RowBrief {
  const { id, step_id, kind, loop_id, iteration, forward_seq, status, superseded } = row;
  const { error, attempts, started_at, ended_at, usage, undo } = row;
  return {
    ...{ id, step_id, kind, loop_id, iteration, forward_seq, status, superseded },
    ...{ error, attempts, started_at, ended_at, usage },
    undo: undo && { status: undo.status, started_at: undo.started_at, ended_at: undo.ended_at },
  };
}

function temporalUrl({ temporalUi, namespace }: TemporalUi, { state, runId }: Snapshot): string | null {
  if (temporalUi === undefined) return null;
  const path = ['namespaces', namespace, 'workflows', state.id, runId, 'history'].map(encodeURIComponent).join('/');
  return `${temporalUi.replace(/\/$/, '')}/${path}`;
}
