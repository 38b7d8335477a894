import { randomBytes } from 'node:crypto';
import { Hono } from 'hono';
import { deleteCookie, getCookie, getSignedCookie, setCookie, setSignedCookie } from 'hono/cookie';
import * as openid from 'openid-client';
import { messageOf } from '../../plan';
import { secureUrl, WebSetupError, type OidcOptions } from '../options';
import type { Person } from '../wire';
import type { Access } from './access';
import { personOf } from './claims';
import { Sessions } from './sessions';

const SESSION_SECONDS = 8 * 60 * 60;
const LOGIN_SECONDS = 10 * 60;

/** A login under way. The browser carries it, so that strangers cannot fill the server's memory. */
interface Login {
  state: string;
  nonce: string;
  verifier: string;
  next: string;
}

/** Admits those whom an OpenID Connect provider vouches for, by the authorization code flow with PKCE. */
export async function oidcAccess(options: OidcOptions): Promise<Access> {
  const home = secureUrl('public URL', options.publicUrl);
  if (home.href !== `${home.origin}/`) {
    throw new WebSetupError(`The page is served at the root of its host, so the public URL must be ${home.origin}.`);
  }
  const provider = await discover(options);
  const callback = new URL('/auth/callback', home).href;
  const sessions = new Sessions<Person>(SESSION_SECONDS);
  const signingKey = randomBytes(32).toString('hex');
  const prefix = home.protocol === 'https:' ? 'host' : undefined;
  const cookie = { httpOnly: true, sameSite: 'Lax', prefix } as const;

  async function finish(login: Login, query: string): Promise<Person> {
    const tokens = await openid.authorizationCodeGrant(provider, new URL(query, callback), {
      expectedState: login.state,
      expectedNonce: login.nonce,
      pkceCodeVerifier: login.verifier,
    });
    const claims = tokens.claims();
    if (!claims) throw new Error('the provider sent no ID token');
    // Providers differ in which of the two holds the address and the roles.
    const info = provider.serverMetadata().userinfo_endpoint
      ? await openid.fetchUserInfo(provider, tokens.access_token, claims.sub)
      : {};
    return personOf({ ...info, ...claims }, options);
  }

  const routes = new Hono();
  routes
    .get('/auth/login', async (c) => {
      const next = URL.parse(c.req.query('next') ?? '/', home.href);
      const login: Login = {
        state: openid.randomState(),
        nonce: openid.randomNonce(),
        verifier: openid.randomPKCECodeVerifier(),
        next: next?.origin === home.origin ? next.href : home.href,
      };
      await setSignedCookie(c, 'sagaloop-login', JSON.stringify(login), signingKey, {
        ...cookie,
        maxAge: LOGIN_SECONDS,
      });
      const url = openid.buildAuthorizationUrl(provider, {
        redirect_uri: callback,
        scope: options.scope ?? 'openid email profile',
        state: login.state,
        nonce: login.nonce,
        code_challenge: await openid.calculatePKCECodeChallenge(login.verifier),
        code_challenge_method: 'S256',
      });
      return c.redirect(url.href, 303);
    })
    .get('/auth/callback', async (c) => {
      const carried = await getSignedCookie(c, signingKey, 'sagaloop-login', prefix);
      deleteCookie(c, 'sagaloop-login', cookie);
      try {
        if (!carried) throw new Error('it was not begun in this browser, or took over ten minutes');
        const login = JSON.parse(carried) as Login;
        const session = sessions.open(await finish(login, new URL(c.req.url).search));
        setCookie(c, 'sagaloop', session, { ...cookie, maxAge: SESSION_SECONDS });
        return c.redirect(login.next, 303);
      } catch (thrown) {
        return c.text(`The login failed: ${explain(thrown)}.\nTo try again, open ${home.href}\n`, 401);
      }
    })
    .post('/auth/logout', (c) => {
      sessions.take(getCookie(c, 'sagaloop', prefix));
      deleteCookie(c, 'sagaloop', cookie);
      return c.json({});
    });

  return {
    kind: 'oidc',
    routes,
    advice: `Sign in at ${home.origin}/auth/login.`,
    link: () => home.href,
    originAt: (host) => (host === home.host ? home.origin : undefined),
    identify: (c) => sessions.find(getCookie(c, 'sagaloop', prefix)),
  };
}

async function discover({ issuer, clientId, clientSecret }: OidcOptions): Promise<openid.Configuration> {
  const url = secureUrl('issuer', issuer);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- it is marked so only to stand out; this is loopback
  const execute = url.protocol === 'http:' ? [openid.allowInsecureRequests] : [];
  try {
    return await openid.discovery(url, clientId, clientSecret, openid.ClientSecretBasic(clientSecret), { execute });
  } catch (thrown) {
    throw new WebSetupError(`The OpenID configuration of ${issuer} could not be read: ${explain(thrown)}.`);
  }
}

function explain(thrown: unknown): string {
  if (thrown instanceof openid.AuthorizationResponseError || thrown instanceof openid.ResponseBodyError) {
    return `the provider said ${thrown.error_description ?? thrown.error}`;
  }
  return messageOf(thrown);
}
