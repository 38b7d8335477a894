import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import type { Access, SignedIn } from './access/access';
import { Problem } from './problem';

const SELF = ["'self'"];
const NONE = ["'none'"];

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    fontSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    // With no policy allowed, the browser refuses to turn any string into markup.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  xFrameOptions: 'DENY',
  // Under `no-referrer`, a browser may send `Origin: null` with the page's own requests.
  referrerPolicy: 'same-origin',
  // That is for whoever owns the domain, and ends TLS, to decide.
  strictTransportSecurity: false,
});

/** The `Host` check stops DNS rebinding, and the `Origin` check stops other sites' requests. */
export function ownOrigin(access: Access): MiddlewareHandler {
  return (c, next) => {
    const host = c.req.header('host')?.toLowerCase() ?? '';
    const origin = access.originAt(host);
    if (!origin) throw new Problem(403, 'WRONG_HOST', `This page is not served under the host name "${host}".`);
    if ((c.req.header('origin') ?? origin) !== origin) {
      throw new Problem(403, 'WRONG_ORIGIN', `This page takes requests only from ${origin}.`);
    }
    return next();
  };
}

export function signedIn(access: Access): MiddlewareHandler<SignedIn> {
  return async (c, next) => {
    const person = access.identify(c);
    if (!person) return c.json({ code: 'UNAUTHENTICATED', message: access.advice, login: access.kind }, 401);
    c.set('person', person);
    return next();
  };
}

export const operatorOnly: MiddlewareHandler<SignedIn> = (c, next) => {
  const { actor, operator } = c.var.person;
  if (!operator) throw new Problem(403, 'FORBIDDEN', `Only an operator may do this, and ${actor} lacks that role.`);
  return next();
};
