import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { startWeb } from '../../src/web';
import { personOf } from '../../src/web/access/claims';
import { Sessions } from '../../src/web/access/sessions';
import { secureUrl } from '../../src/web/options';
import { newNamespace, openLab } from '../support/lab';
import { LAUNCH_TIMEOUT_MS, launchChromium } from './chromium';
import { act, ASSETS, button, hasStatus, openPage, send } from './support';

const accounts = {
  approver: { email: 'lee@example.com', email_verified: true, roles: ['finance'] },
  operator: { email: 'kim@example.com', email_verified: true, roles: ['on-call'] },
  unverified: { email: 'lee@example.com', email_verified: false },
};

const blueprints = {
  payment: `
on_failure: pause
steps:
  - { id: pay, requires_approval: true, approvers: ["role:finance"], call: note, with: { text: paid } }
  - { id: book, call: note, with: { fail: true } }`,
};

/** The provider must know the page's address before the page can start. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as any;
  await once(server.close(), 'close');
  return port;
}

let lab, browser, provider, web, home, oidc;
beforeAll(async () => {
  browser = await launchChromium();
  lab = await openLab({ namespace: await newNamespace(), blueprints });
  const port = await freePort();
  home = `http://127.0.0.1:${port}`;
  const settings = JSON.stringify({ redirectUri: `${home}/auth/callback`, accounts });
  provider = fork(join(__dirname, 'provider.mjs'), [settings], { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  const [issuer] = await once(provider, 'message');
  oidc = { issuer, clientId: 'sagaloop', clientSecret: 'secret', publicUrl: home, operatorRole: 'on-call' };
  web = await startWeb({ sagas: lab.sagas, assets: ASSETS, port, oidc });
}, LAUNCH_TIMEOUT_MS);
afterAll(async () => {
  provider?.kill();
  await Promise.all([browser?.close(), web?.close()]);
  await lab?.close();
});

async function signIn(account, path = '/') {
  const { page } = await openPage(browser, [home, oidc.issuer]);
  await page.goto(path, { waitUntil: 'commit' });
  await page.getByLabel('Account').fill(account);
  await button(page, 'Sign in').click();
  return page;
}

test('the actor and roles come from the login, and only an operator recovers', async () => {
  const id = await lab.sagas.start('payment');
  const { row, gate_id } = await lab.gate(id, 'pay');
  const operator = await signIn('operator', `/sagas/${id}`);
  await (await act(operator, 'Approve')).getByText(/kim@example.com may not decide/).waitFor();
  await operator.keyboard.press('Escape');
  const claim = (path, data) => operator.request.post(path, { data }).then((response) => response.status());
  expect(await claim(`/api/sagas/${id}/approve`, { row, gate_id, roles: ['finance'] })).toBe(400);
  expect(await claim('/auth/name', { actor: 'lee@example.com' })).toBe(404);

  const approver = await signIn('approver', `/sagas/${id}?gate=pay`);
  await act(approver, 'Approve');
  await hasStatus(approver, 'Paused');
  await button(approver, 'See the row').waitFor();
  expect(await approver.getByRole('button', { name: /Resume|Retry|Cancel/ }).count()).toBe(0);
  const forbidden = {
    '': { blueprint: 'payment' },
    [`/${id}/retry`]: { row },
    [`/${id}/resume`]: {},
    [`/${id}/cancel`]: {},
    [`/${id}/skip-undo`]: { row, reason: 'none' },
  };
  for (const [path, data] of Object.entries(forbidden)) {
    expect((await approver.request.post(`/api/sagas${path}`, { data })).status()).toBe(403);
  }

  await hasStatus(operator, 'Paused');
  await act(operator, 'Resume');
  await lab.until(id, 'a resume', ({ recoveries }) => recoveries.length > 0);
  const { recoveries, rows } = await lab.sagas.show(id);
  expect([rows[0].decisions[0].actor, recoveries[0].actor]).toEqual(['lee@example.com', 'kim@example.com']);
  await Promise.all([operator.close(), approver.close()]);
});

test('to sign out ends the session on the server, and a login leads nowhere but here', async () => {
  const page = await signIn('unverified', `/auth/login?next=${encodeURIComponent(`${oidc.issuer}/elsewhere`)}`);
  await button(page, 'You are unverified').waitFor();
  expect(page.url()).toBe(`${home}/`);
  const { value } = (await page.context().cookies()).find(({ name }) => name === 'sagaloop');
  const me = () => send(`${home}/api/me`, { headers: { cookie: `sagaloop=${value}` } });
  expect((await me()).status).toBe(200);
  await act(page, 'You are unverified', {}, 'Sign out');
  await page.getByText('You are signed out').waitFor();
  expect((await me()).status).toBe(401);
  await page.close();
});

test('a login that the provider denies, or that this browser did not begin, opens no session', async () => {
  const page = await signIn('stranger');
  await page.getByText(/The login failed: the provider said/).waitFor();
  expect((await page.request.get('/api/sagas')).status()).toBe(401);
  await page.close();

  const { headers } = await send(`${home}/auth/login`);
  for (const cookie of ['', headers['set-cookie'][0].split(';')[0]]) {
    const answer = await send(`${home}/auth/callback?code=made-up&state=made-up`, { headers: { cookie } });
    expect([answer.status, answer.headers['set-cookie'].join()]).toEqual([
      401,
      expect.not.stringContaining('sagaloop='),
    ]);
  }
});

test('behind a proxy it answers only to its public name, and its cookies need TLS', async () => {
  const port = await freePort();
  const publicUrl = 'https://sagas.example';
  const proxied = await startWeb({ sagas: lab.sagas, assets: ASSETS, port, oidc: { ...oidc, publicUrl } });
  const at = (path, host?) => send(`http://127.0.0.1:${port}${path}`, { headers: host && { host } });
  expect(proxied.url).toBe('https://sagas.example/');
  expect([(await at('/')).status, (await at('/healthz')).status]).toEqual([403, 200]);
  expect((await at('/api/sagas', 'sagas.example')).status).toBe(401);
  expect((await at('/auth/login', 'sagas.example')).headers['set-cookie'][0]).toMatch(/^__Host-.*HttpOnly; Secure/);
  await proxied.close();
});

test('a public URL or an issuer that would expose a login is refused', async () => {
  const start = (publicUrl) => startWeb({ sagas: lab.sagas, assets: ASSETS, oidc: { ...oidc, publicUrl } });
  await expect(start('http://sagas.example')).rejects.toThrow('public URL must use https');
  await expect(start('https://sagas.example/page')).rejects.toThrow('root of its host');
  expect(() => secureUrl('issuer', 'http://login.example')).toThrow('issuer must use https');
});

test.each([
  [{ sub: 's', email: 'a@b' }, {}, { actor: 's', roles: [], operator: false }],
  [{ sub: 's', upn: 'a', roles: 'operator' }, { actorClaim: 'upn' }, { actor: 'a', operator: true }],
  [{ sub: 's', realm: { roles: ['a', 5] } }, { rolesClaim: 'realm.roles' }, { roles: ['a'] }],
  [{ sub: 's', 'https://a.b/roles': ['a'] }, { rolesClaim: 'https://a.b/roles' }, { roles: ['a'] }],
])('the claims %j with %j are %j', (claims, options, person) => {
  expect(personOf(claims, options as any)).toMatchObject(person);
});

test('an address that the provider calls unverified never names an actor', () => {
  const claims = { sub: 's', email: 'a@b', email_verified: false };
  expect(() => personOf(claims, { actorClaim: 'email' } as any)).toThrow('not a verified address');
});

test('a session ends when its time is up', () => {
  const sessions = new Sessions(60);
  const secret = sessions.open('lee');
  expect(sessions.find(secret)).toBe('lee');
  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
  const found = sessions.find(secret);
  clock.mockRestore();
  expect(found).toBeUndefined();
});
