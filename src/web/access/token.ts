import { randomUUID } from 'node:crypto';
import { userInfo } from 'node:os';
import { Hono, type Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { z } from 'zod';
import { isLoopback } from '../options';
import { Problem } from '../problem';
import { bodyOf } from '../request';
import type { Person } from '../wire';
import type { Access } from './access';
import { Sessions } from './sessions';

const ADVICE = 'Open the link that sagaloop printed when it started. It works once; for a new one, start it again.';

const NAME = z.string().trim().min(1).max(200);

/** Admits whoever opens the printed link first. They hold this process's access to Temporal, and say who they are. */
export function tokenAccess(): Access {
  const links = new Sessions<Person>();
  const sessions = new Sessions<Person>();
  const token = links.open({ actor: systemUser(), roles: [], operator: true });
  // Two pages on one host share their cookies.
  const cookie = `sagaloop-${randomUUID().slice(0, 8)}`;

  const identify = (c: Context): Person | undefined =>
    sessions.find(getCookie(c, cookie)) ?? sessions.find(c.req.header('authorization')?.replace(/^Bearer /, ''));

  const routes = new Hono();
  routes
    .get('/', (c, next) => {
      if (c.req.query('token') === undefined) return next();
      const person = links.take(c.req.query('token'));
      if (person) setCookie(c, cookie, sessions.open(person), { httpOnly: true, sameSite: 'Lax' });
      return c.redirect('/', 303);
    })
    // A browser sends a cookie to every port of a host, so the page trades it for a key that only its origin can read.
    .post('/auth/key', (c) => {
      const person = sessions.take(getCookie(c, cookie));
      if (!person) return c.json({ key: null });
      deleteCookie(c, cookie);
      return c.json({ key: sessions.open(person) });
    })
    .post('/auth/name', async (c) => {
      const person = identify(c);
      if (!person) throw new Problem(401, 'UNAUTHENTICATED', ADVICE);
      return c.json(Object.assign(person, await bodyOf(c, { actor: NAME, roles: z.array(NAME).max(50).default([]) })));
    });

  return {
    kind: 'token',
    routes,
    advice: ADVICE,
    link: (listening) => `${listening}/?token=${token}`,
    originAt(host) {
      // Any port will do, since an SSH tunnel may change it.
      const url = URL.parse(`http://${host}`);
      return url?.host === host && isLoopback(url.hostname) ? url.origin : undefined;
    },
    identify,
  };
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a user id that has no name.
    return 'unknown';
  }
}
