import { userInfo } from 'node:os';
import { startWeb, WebSetupError } from '../../src/web';
import { eventually, newNamespace, openLab } from '../support/lab';
import { ASSETS, send, serveApi } from './support';

const blueprints = {
  gated: `
input_schema: { type: object, properties: { count: { type: integer } } }
steps:
  - { id: pay, foreach: [a, b], requires_approval: true, call: note, with: { text: "{{ .Item }}" } }`,
  paused: `
on_failure: pause
steps:
  - { id: hold, call: note, with: { text: hold, bytes: 50000 } }
  - { id: ship, call: note, with: { fail: true } }`,
};

let lab, web;
beforeAll(async () => {
  lab = await openLab({ namespace: await newNamespace(), blueprints });
  web = await serveApi(lab.sagas);
});
afterAll(async () => {
  await web.close();
  await lab.close();
});

async function atGate() {
  const id = await lab.sagas.start('gated');
  const { row, gate_id } = await lab.gate(id, 'pay[0]');
  return { id, path: `/api/sagas/${id}`, decision: { row, gate_id } };
}

describe('on loopback', () => {
  test('the API answers 401 without a session, and the link opens only one', async () => {
    const fresh = await startWeb({ sagas: lab.sagas, assets: ASSETS });
    const at = (path) => new URL(path, fresh.url);
    expect(fresh.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{43}$/);
    for (const path of ['/api/sagas', '/api/gates', '/api/sagas/x/rows', '/api/none']) {
      expect((await send(at(path))).status).toBe(401);
    }
    expect((await send(at('/api/sagas'), { body: { blueprint: 'gated' } })).status).toBe(401);
    expect((await send(at('/auth/name'), { body: { actor: 'lee' } })).status).toBe(401);
    expect((await send(at('/?token=wrong'))).headers['set-cookie']).toBeUndefined();

    const [cookie] = (await send(fresh.url)).headers['set-cookie'];
    expect(cookie).toContain('HttpOnly');
    const me = await send(at('/api/me'), { headers: { cookie: cookie.split(';')[0] } });
    expect(me.json).toMatchObject({ actor: userInfo().username, operator: true });
    expect((await send(fresh.url)).headers['set-cookie']).toBeUndefined();
    await fresh.close();
  });

  test('a cookie that has been traded for a key is worth nothing', async () => {
    const fresh = await serveApi(lab.sagas);
    const { key } = (await fresh.call('/auth/key', { body: {} })).json;
    expect((await fresh.call('/api/me')).status).toBe(401);
    expect((await fresh.call('/auth/key', { body: {} })).json).toEqual({ key: null });
    expect((await fresh.call('/api/me', { headers: { authorization: `Bearer ${key}` } })).status).toBe(200);
    await fresh.close();
  });

  test.each([
    [{ host: 'rebound.example' }, 403],
    [{ host: '127.0.0.1.rebound.example' }, 403],
    [{ host: 'localhost:9000' }, 200],
    [{ host: 'localhost:9000', origin: 'http://localhost:9000' }, 200],
    [{ host: 'localhost:9000', origin: 'http://localhost:9001' }, 403],
    [{ origin: 'https://other.example' }, 403],
    [{ origin: 'null' }, 403],
  ])('a session with the headers %j is answered %i', async (headers, status) => {
    expect((await web.call('/api/me', { headers })).status).toBe(status);
    expect((await web.call('/', { headers })).status).toBe(status);
  });

  test('the page forbids inline code, other origins and framing, and answers are not cached', async () => {
    const { headers, text } = await web.call('/');
    expect(text).toContain('<title>sagaloop</title>');
    const policy = headers['content-security-policy'];
    expect(policy).toMatch(/default-src 'none'; script-src 'self'.*frame-ancestors 'none'.*trusted-types 'none'/);
    expect(policy).not.toMatch(/unsafe|\*|data:/);
    expect((await web.call('/api/sagas')).headers['cache-control']).toBe('no-store');
    expect((await web.call('/assets/..%2f..%2fcli.js')).status).toBe(404);
  });
});

describe('it refuses to start', () => {
  test.each([
    [{ host: '0.0.0.0' }, /needs OpenID Connect/],
    [{ host: '::' }, /needs OpenID Connect/],
    [{ host: '' }, /needs OpenID Connect/],
    [{ temporalUi: 'javascript:alert(1)' }, /must be an http or https URL/],
  ])('with %j', async (options, message) => {
    const starting = startWeb({ sagas: lab.sagas, ...options });
    await expect(starting).rejects.toBeInstanceOf(WebSetupError);
    await expect(starting).rejects.toThrow(message);
  });

  test('on a port that is taken', async () => {
    await expect(startWeb({ sagas: lab.sagas, assets: ASSETS, port: +new URL(web.url).port })).rejects.toThrow(
      /cannot listen/,
    );
  });
});

test('a decision that is malformed, names its own actor, or is for another gate changes nothing', async () => {
  const { id, path, decision } = await atGate();
  const refusals = [
    [{ body: { row: 'pay[0]' } }, 400],
    [{ body: { ...decision, actor: 'lee' } }, 400],
    [{ body: { ...decision, roles: ['admin'] } }, 400],
    [{ raw: '{' }, 400],
    [{ body: decision, headers: { 'content-type': 'text/plain' } }, 415],
    [{ body: decision, headers: { origin: 'https://other.example' } }, 403],
    [{ body: { ...decision, gate_id: 'an-earlier-one' } }, 409],
    [{ raw: ' ', headers: { 'content-length': 3_000_000, connection: 'close' } }, 413],
  ];
  for (const [options, status] of refusals) expect((await web.call(`${path}/approve`, options)).status).toBe(status);
  expect(lab.effects(id)).toEqual([]);

  expect((await web.call(`${path}/approve`, { body: decision })).json).toEqual({ accepted: true });
  await lab.gate(id, 'pay[1]');
  expect(lab.effects(id)).toEqual(['a']);
});

test('a recovery is refused if the saga has changed since its sender saw it', async () => {
  const id = await lab.sagas.start('paused');
  await lab.status(id, 'PAUSED');
  const { stamp } = (await web.call(`/api/sagas/${id}`)).json;
  const retry = () => web.call(`/api/sagas/${id}/retry`, { body: { row: 'hold', stamp } });
  expect((await retry()).status).toBe(200);
  await lab.status(id, 'PAUSED');
  expect((await retry()).json.code).toBe('CHANGED');
  expect(lab.effects(id)).toEqual(['hold', 'hold']);
});

test('lists of rows leave out the large values, which one row has', async () => {
  const id = await lab.sagas.start('paused');
  await lab.status(id, 'PAUSED');
  for (const part of ['', '/rows', '/overview']) {
    expect((await web.call(`/api/sagas/${id}${part}`)).text.length).toBeLessThan(2000);
  }
  expect((await web.call(`/api/sagas/${id}/rows/0`)).json.output.blob).toHaveLength(50_000);
  expect((await web.call(`/api/sagas/${id}/rows?limit=5000`)).status).toBe(400);
  for (const path of [`${id}/rows/9`, `${id}/loops/hold`, 'nobody']) {
    expect((await web.call(`/api/sagas/${path}`)).status).toBe(404);
  }
});

test('many viewers share one watch, and each is woken by a change', async () => {
  const { id, path } = await atGate();
  const watch = jest.spyOn(lab.sagas, 'watch');
  const { stamp } = (await web.call(path)).json;
  const viewers = Array.from({ length: 5 }, () => web.call(`${path}?after=${stamp}`));
  await eventually('a watch', () => watch.mock.calls.length > 0);
  await lab.sagas.approve(id, 'pay[0]', { actor: 'lee' });
  for (const { json } of await Promise.all(viewers)) expect(json.stamp).not.toBe(stamp);
  expect(watch).toHaveBeenCalledTimes(1);
  watch.mockRestore();
});

test('a start says why it was refused, and one that is sent twice runs once', async () => {
  const start = async (body) => (await web.call('/api/sagas', { body })).status;
  expect(await start({ blueprint: 'gated', input: { count: 'two' } })).toBe(422);
  expect(await start({ blueprint: 'unheard-of' })).toBe(404);
  expect(await start({ blueprint: 'gated', id: `${lab.taskQueue}-twice` })).toBe(201);
  expect(await start({ blueprint: 'gated', id: `${lab.taskQueue}-twice` })).toBe(409);
});
