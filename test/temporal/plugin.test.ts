import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { forkWorker } from '../support/fork';
import { ADDRESS, eventually, newNamespace, openLab } from '../support/lab';

const saying = (text, top = '') => `${top}\nsteps: [{id: say, call: note, with: {text: ${text}}}]`;
const GATED = (text) =>
  `steps: [{id: a, call: note, requires_approval: true}, {id: b, call: note, with: {text: ${text}}}]`;

/** Every string and byte in a message. */
const textOf = (value) =>
  typeof value !== 'object' || value === null || ArrayBuffer.isView(value)
    ? Buffer.from(ArrayBuffer.isView(value) ? value : String(value)).toString()
    : Object.values(value).map(textOf).join(' ');

let lab;
afterEach(() => lab.close());

test('it works beside the user’s own workflows and activities, bundled at the start or before it', async () => {
  lab = await openLab({ blueprints: { plain: 'steps: [{id: a, run: "true"}]' }, idle: true });
  for (const beside of ['workflowsPath', 'workflowBundle']) {
    const settings = { address: ADDRESS, taskQueue: lab.taskQueue, dir: lab.dir, beside };
    const worker = await forkWorker(join(__dirname, 'fixtures/worker.mjs'), settings);
    const options = { taskQueue: lab.taskQueue, workflowId: crypto.randomUUID(), args: ['you'] };
    const greeting = await lab.client.workflow.execute('greet', options).finally(() => worker.kill('SIGTERM'));
    expect(greeting).toBe('hello you COMPLETED');
  }
}, 120_000);

test('a worker that could not run its blueprints does not start', async () => {
  lab = await openLab({ blueprints: { a: 'steps: [{id: a, call: nite}, {id: b, run: "true"}]' }, idle: true });
  await expect(lab.startWorker({ shell: false })).rejects.toThrow(/"nite"[^]*shell: true/);
  const handlers = { nite() {} };
  await expect(lab.startWorker({ handlers, worker: { workflowBundle: { code: '' } } })).rejects.toThrow(
    'bundleWorkflowCode',
  );
  await expect(lab.startWorker({ handlers, graceSeconds: NaN })).rejects.toThrow('graceSeconds must be');
  writeFileSync(join(lab.dir, 'a.yaml'), 'stepz: []');
  await expect(lab.startWorker()).rejects.toMatchObject({ name: 'BlueprintError' });
});

test('a start takes the highest version unless it names one', async () => {
  const version = (number) => saying(`v${number}`, `name: order\nversion: ${number}`);
  lab = await openLab({ blueprints: { a: version('1.9'), b: version('1.10'), c: version('1.2') } });
  expect((await lab.run('order')).steps.say.text).toBe('v1.10');
  expect((await lab.run('order', {}, { version: '1.2' })).steps.say.text).toBe('v1.2');
});

test('a saga keeps its plan through an edit, and a closed one is shown with no worker', async () => {
  lab = await openLab({ blueprints: { order: GATED('old') } });
  const id = await lab.sagas.start('order');
  await lab.gate(id, 'a');
  await lab.stopWorker();
  writeFileSync(join(lab.dir, 'order.yaml'), GATED('new'));
  const stop = await lab.startWorker();
  await lab.sagas.approve(id, 'a', { actor: 'lee' });
  await lab.sagas.result(id);
  await stop();
  expect((await lab.sagas.show(id)).steps.b.text).toBe('old');
});

test('in a rolling deploy, a start that reaches the older worker succeeds', async () => {
  lab = await openLab({ blueprints: { old: saying('old') } });
  writeFileSync(join(lab.dir, 'new.yaml'), 'steps: [{id: a, call: added}, {id: b, call: peek}]');
  await lab.startWorker({ handlers: { added: () => ({ ran: true }), peek: { readOnly: true, run: () => ({}) } } });
  await eventually('both workers', async () => {
    const request = { namespace: 'default', taskQueue: { name: lab.taskQueue } };
    return (await lab.client.workflowService.describeTaskQueue(request)).pollers.length === 2;
  });
  const views = await Promise.all(Array.from({ length: 12 }, () => lab.run('new')));
  expect(views.map(({ status }) => status)).toEqual(Array(12).fill('COMPLETED'));
  expect((await lab.run('neither')).error.code).toBe('UNKNOWN_BLUEPRINT');
}, 120_000);

test('bookkeeping that an interceptor fails for good does not end the saga', async () => {
  const failed = new Set();
  const execute = (context) => (input, next) => {
    const type = context.info.activityType;
    if (type === 'sagaloop.run' || failed.has(type)) return next(input);
    failed.add(type);
    throw ApplicationFailure.nonRetryable('not now');
  };
  const order = `
steps:
  - {id: each, foreach: [a, b, c], call: note, with: {text: "{{ .Item }}", bytes: 2000}, compensation: {call: note, with: {text: "-{{ .Item }}"}}}
  - {id: last, call: note, with: {fail: true}}`;
  const interceptors = { activity: [(context) => ({ inbound: { execute: execute(context) } })] };
  lab = await openLab({ blueprints: { order }, pageBytes: 1024, worker: { interceptors } });
  const { id } = await lab.run('order');
  expect(lab.effects(id)).toEqual(['a', 'b', 'c', '-c', '-b', '-a']);
  expect([...failed].sort()).toEqual(['admit', 'read', 'release', 'seal'].map((name) => `sagaloop.${name}`));
});

test('a payload codec covers all that is stored', async () => {
  const key = randomBytes(32);
  const codec = {
    encode: async (payloads) =>
      payloads.map(({ metadata, data }) => {
        const iv = randomBytes(16);
        return {
          metadata: { ...metadata, iv },
          data: createCipheriv('aes-256-ctr', key, iv).update(Buffer.from(data ?? [])),
        };
      }),
    decode: async (payloads) =>
      payloads.map(({ metadata: { iv, ...metadata }, data }) => ({
        metadata,
        data: iv ? createDecipheriv('aes-256-ctr', key, iv).update(Buffer.from(data ?? [])) : data,
      })),
  };
  const order = `
steps:
  - {id: each, foreach: [1, 2, 3, 4, 5, 6, 7, 8], call: note, with: {text: "{{ .Input.card }}"}, compensation: {call: note}}
  - {id: read, call: look, with: {text: "{{ .Input.card }}"}}
  - {id: last, call: note, requires_approval: true, with: {text: "{{ .Input.card }}", fail: true}}`;
  const small = { continueAfterEvents: 30, pageBytes: 1024 };
  lab = await openLab({
    blueprints: { order },
    namespace: await newNamespace(),
    dataConverter: { payloadCodecs: [codec] },
    notify() {},
    ...small,
  });
  const id = await lab.sagas.start('order', { input: { card: 'top-secret' } });
  await lab.gate(id, 'last');
  await lab.sagas.approve(id, 'last', { actor: 'top-secret' });
  const { error, rows } = await lab.ends(id);
  expect([error.message, rows[0].output.text]).toEqual([expect.stringContaining('top-secret'), 'top-secret']);

  const runs = await eventually('the list', async () => {
    const found = await Array.fromAsync(lab.client.workflow.list({ query: `TaskQueue = '${lab.taskQueue}'` }));
    return (
      new Set(found.map(({ type }) => type)).size === 3 && found.some(({ status }) => status.name === 'FAILED') && found
    );
  });
  for (const { workflowId, runId } of runs) {
    const history = await lab.client.workflow.getHandle(workflowId, runId).fetchHistory();
    expect(textOf(history)).toContain(lab.taskQueue);
    expect(textOf(history)).not.toContain('top-secret');
  }
});

test('search attributes are set and used where they are registered', async () => {
  const KEYWORD = 2;
  const namespace = await newNamespace({ SagaBlueprint: KEYWORD, SagaStatus: KEYWORD });
  lab = await openLab({ blueprints: { order: GATED('b'), other: saying('x') }, namespace });
  const [id] = await Promise.all([lab.sagas.start('order'), lab.run('other')]);
  const find = (query) => eventually(query, async () => (await lab.client.workflow.count(query)).count === 1);
  await find("SagaBlueprint = 'order' AND SagaStatus = 'AWAITING_HUMAN'");
  await find("SagaStatus = 'COMPLETED'");
  expect(await Array.fromAsync(lab.sagas.list({ blueprint: 'order', status: 'AWAITING_HUMAN' }))).toMatchObject([
    { id },
  ]);
  expect(await Array.fromAsync(lab.sagas.list({ blueprint: "x' OR SagaBlueprint = 'order" }))).toEqual([]);
});

test('a read too slow for a local activity is aborted, and starts over without using up an attempt', async () => {
  const calls = [];
  async function run(_args, { attempt, signal }) {
    calls.push({ attempt, local: activityInfo().isLocal });
    if (calls.length === 1) await sleep(60_000, undefined, { signal });
    return { found: true };
  }
  lab = await openLab({
    blueprints: { search: 'steps: [{id: find, call: find}]' },
    handlers: { find: { readOnly: true, run } },
  });
  expect((await lab.run('search')).rows).toMatchObject([{ status: 'COMPLETED', output: { found: true } }]);
  expect(calls).toEqual([
    { attempt: 1, local: true },
    { attempt: 1, local: false },
  ]);
});
