import { Hono, type Context } from 'hono';
import { z } from 'zod';
import { SagaClientError, type By, type SagaClient } from '../../client';
import type { Json } from '../../plan';
import type { SignedIn } from '../access/access';
import { operatorOnly } from '../guards';
import { Problem } from '../problem';
import { bodyOf } from '../request';
import { stampOf } from './feeds';

const TEXT = z.string().min(1);
const VALUE = z.custom<Json>();
const REQUEST = { reason: z.string().optional(), request_id: TEXT.optional() };
/** Without the `gate_id`, the client would decide on whichever gate is open by now. */
const DECISION = { ...REQUEST, row: TEXT, gate_id: TEXT };
const RECOVERY = { ...REQUEST, stamp: TEXT.optional() };

const ACCEPTED = { accepted: true };

function by(c: Context<SignedIn>, body: { reason?: string; gate_id?: string; request_id?: string }): By {
  const { actor, roles } = c.var.person;
  return { actor, roles, reason: body.reason, gateId: body.gate_id, requestId: body.request_id };
}

export function actions(sagas: SagaClient): Hono<SignedIn> {
  /** What a recovery does depends on the saga's state, so it is refused if that is not what the sender saw. */
  async function unchanged(id: string, stamp: string | undefined): Promise<string> {
    if (stamp === undefined || stamp === stampOf(await sagas.state(id))) return id;
    throw new Problem(409, 'CHANGED', 'The saga has changed since this was shown. Look again, and then decide.');
  }

  const routes = new Hono<SignedIn>();
  routes
    .post('/sagas', operatorOnly, async (c) => {
      const { blueprint, ...start } = await bodyOf(c, {
        blueprint: TEXT,
        version: TEXT.optional(),
        id: TEXT.optional(),
        input: VALUE.optional(),
      });
      const id = await sagas.start(blueprint, { ...start, startedBy: c.var.person.actor });
      try {
        await sagas.accepted(id);
        return c.json({ id }, 201);
      } catch (thrown) {
        // Temporal has the saga, and a worker will run it. An error would invite a second one.
        if (thrown instanceof SagaClientError && thrown.code === 'NO_WORKER') return c.json({ id }, 202);
        throw thrown;
      }
    })
    .post('/sagas/:id/approve', async (c) => {
      const body = await bodyOf(c, { ...DECISION, output: VALUE.optional() });
      await sagas.approve(c.req.param('id'), body.row, { ...by(c, body), output: body.output });
      return c.json(ACCEPTED);
    })
    .post('/sagas/:id/reject', async (c) => {
      const body = await bodyOf(c, DECISION);
      await sagas.reject(c.req.param('id'), body.row, by(c, body));
      return c.json(ACCEPTED);
    })
    .post('/sagas/:id/answer', async (c) => {
      const body = await bodyOf(c, { ...DECISION, text: TEXT });
      await sagas.answer(c.req.param('id'), body.row, { ...by(c, body), text: body.text });
      return c.json(ACCEPTED);
    })
    .post('/sagas/:id/revise', async (c) => {
      const body = await bodyOf(c, { ...DECISION, guidance: TEXT });
      await sagas.revise(c.req.param('id'), body.row, { ...by(c, body), guidance: body.guidance });
      return c.json(ACCEPTED);
    })
    .post('/sagas/:id/retry', operatorOnly, async (c) => {
      const body = await bodyOf(c, { ...RECOVERY, row: TEXT });
      await sagas.retry(await unchanged(c.req.param('id'), body.stamp), body.row, by(c, body));
      return c.json(ACCEPTED);
    })
    .post('/sagas/:id/resume', operatorOnly, async (c) => {
      const body = await bodyOf(c, RECOVERY);
      await sagas.resume(await unchanged(c.req.param('id'), body.stamp), by(c, body));
      return c.json(ACCEPTED);
    })
    .post('/sagas/:id/skip-undo', operatorOnly, async (c) => {
      const body = await bodyOf(c, { ...RECOVERY, row: TEXT, reason: TEXT });
      const id = await unchanged(c.req.param('id'), body.stamp);
      await sagas.skipUndo(id, body.row, { ...by(c, body), reason: body.reason });
      return c.json(ACCEPTED);
    })
    .post('/sagas/:id/cancel', operatorOnly, async (c) => {
      await bodyOf(c, {});
      await sagas.cancel(c.req.param('id'));
      return c.json(ACCEPTED);
    });
  return routes;
}
