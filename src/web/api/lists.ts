import { Hono } from 'hono';
import { z } from 'zod';
import type { SagaClient } from '../../client';
import { CLOSED_STATUSES, OPEN_STATUSES } from '../../plan';
import { queryOf } from '../request';
import { MAX_LISTED, type ListedGate, type ListedSaga, type Listing } from '../wire';

const LIMIT = z.coerce.number().int().min(1).max(MAX_LISTED).default(50);

export function lists(sagas: SagaClient): Hono {
  const routes = new Hono();
  routes
    .get('/sagas', async (c) => {
      const { limit, ...filter } = queryOf(c, {
        status: z.enum([...OPEN_STATUSES, ...CLOSED_STATUSES]).optional(),
        blueprint: z.string().optional(),
        limit: LIMIT,
      });
      return c.json(await first<ListedSaga>(limit, sagas.list({ ...filter, limit: limit + 1 })));
    })
    .get('/gates', async (c) => c.json(await first<ListedGate>(queryOf(c, { limit: LIMIT }).limit, sagas.gates())))
    .get('/blueprints', async () => Response.json(await sagas.blueprints()));
  return routes;
}

async function first<T>(limit: number, all: AsyncIterable<T>): Promise<Listing<T>> {
  const items: T[] = [];
  for await (const item of all) {
    if (items.length === limit) return { items, more: true };
    items.push(item);
  }
  return { items, more: false };
}
