// An OpenID provider on loopback. It prints its issuer, and takes any password.
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const { redirectUri, accounts } = JSON.parse(process.argv[2]);
const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [{ client_id: 'sagaloop', client_secret: 'secret', redirect_uris: [redirectUri] }],
  claims: { email: ['email', 'email_verified'], profile: ['roles'] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  // Its own login page loads a font from the internet.
  features: { devInteractions: { enabled: false } },
});

async function interact(request, response, account) {
  if (account === null) {
    response.setHeader('Content-Type', 'text/html');
    return response.end('<form><input name="account" aria-label="Account"><button>Sign in</button></form>');
  }
  if (!(account in accounts)) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const grant = new provider.Grant({ accountId: account, clientId: 'sagaloop' });
  grant.addOIDCScope('openid email profile');
  const result = { login: { accountId: account }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
server.on('request', (request, response) => {
  const url = new URL(request.url, issuer);
  if (url.pathname.startsWith('/interaction/')) void interact(request, response, url.searchParams.get('account'));
  else void serve(request, response);
});
process.on('disconnect', () => process.exit());
process.send(issuer);
