import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter, RawValue } from '@temporalio/common';
import { NativeConnection } from '@temporalio/worker';
import { SagaClient } from '../../src';
import { ADDRESS, eventually, newNamespace, openLab } from '../support/lab';

const blueprints = {
  order: `
version: 2
description: Takes an order
input_schema: {type: object, properties: {amount: {type: number, default: 5}}}
steps:
  - {id: hold, call: note, with: {text: hold}, compensation: {call: note, with: {text: release}}}
  - {id: pay, call: note, with: {text: "pay {{ .Input.amount }}"}, requires_approval: true, approvers: [lee, "role:ops"]}`,
  careful: 'steps: [{id: pay, call: note, requires_approval: true, prevent_self_approval: true}]',
  expiring: 'steps: [{id: pay, call: note, requires_approval: true, approval_timeout_seconds: 1}]',
  fragile: `
steps:
  - {id: each, foreach: [a, b], call: note, with: {text: "{{ .Item }}"}}
  - {id: last, call: fragile}`,
  pausing: 'on_failure: pause\nsteps: [{id: last, call: fragile}]',
  stuck: `
steps:
  - {id: a, call: note, with: {text: a}, compensation: {call: fragile, retry: {max_attempts: 1}}}
  - {id: b, call: note, with: {text: b, fail: true}}`,
};

const lee = { actor: 'lee' };
const mended = new Set();
const notices = [];
let lab;
let sagas;

beforeAll(async () => {
  lab = await openLab({
    blueprints,
    namespace: await newNamespace(),
    handlers: {
      fragile(_args, { sagaId }) {
        if (!mended.has(sagaId)) throw new Error('it is broken');
        lab.effects(sagaId).push('mended');
      },
    },
    notify(notice) {
      const first = !notices.some(({ id }) => id === notice.id);
      notices.push(notice);
      if (first && notice.event === 'ended') throw new Error('the hook is down');
    },
  });
  ({ sagas } = lab);
});
afterAll(() => lab.close());

const startPlain = (argument, options = {}) =>
  lab.client.workflow.start('saga', {
    taskQueue: lab.taskQueue,
    workflowId: crypto.randomUUID(),
    args: [argument],
    ...options,
  });
const failureOf = (handle) => handle.result().catch(({ cause }) => cause);
const deep = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
const listed = (id, options, holds) =>
  eventually('the list', async () => {
    const found = (await Array.fromAsync(sagas.list(options))).filter((saga) => saga.id === id);
    return holds(found) && found;
  });

describe('a start', () => {
  test.each([
    [{ blueprint: 'ordr' }, {}, 'UNKNOWN_BLUEPRINT', 'the worker serves: careful, expiring'],
    [{ blueprint: 'order', version: '3' }, {}, 'UNKNOWN_BLUEPRINT', 'no version "3"'],
    [{ blueprint: 'order', input: { amount: 'x' } }, {}, 'INVALID_INPUT', 'input.amount must be number'],
    [{ blueprint: 'order', input: { a: 'x'.repeat(1_500_000) } }, {}, 'INVALID_INPUT', 'the limit is 1 MiB'],
    [{ blueprint: 'order', input: { a: deep(1000) } }, {}, 'INVALID_INPUT', 'nests more than'],
    [{ blueprint: 'order', inputs: {} }, {}, 'INVALID_INPUT', '"inputs"'],
    [{ blueprint: 'careful' }, {}, 'INVALID_INPUT', 'started_by'],
    ['order', {}, 'INVALID_INPUT', 'must be an object'],
    [{ carried: { format: 1, cargo: {}, letters: [] } }, {}, 'INVALID_INPUT', 'must be an object'],
    [{ blueprint: 'order' }, { workflowExecutionTimeout: '1h' }, 'INVALID_INPUT', 'nothing undone'],
  ])('that will not do fails at once, with its cause (%#)', async (argument, options, type, message) => {
    const handle = await startPlain(argument, options);
    expect(await failureOf(handle)).toMatchObject({ type, message: expect.stringContaining(message) });
    await expect(sagas.accepted(handle.workflowId)).rejects.toMatchObject({ code: type });
    expect(await sagas.show(handle.workflowId)).toMatchObject({ status: 'FAILED', rows: [] });
    expect(lab.effects(handle.workflowId)).toEqual([]);
  });

  test('that was turned away does not use up its id', async () => {
    const id = await sagas.start('order', { input: { amount: 'x' } });
    await sagas.result(id);
    await expect(sagas.resume(id, lee)).rejects.toThrow('never began');
    await sagas.start('order', { id });
    expect((await lab.gate(id, 'pay')).arguments).toEqual({ text: 'pay 5' });
  });

  test('with a decision does not save it for later', async () => {
    const options = {
      taskQueue: lab.taskQueue,
      workflowId: crypto.randomUUID(),
      args: [{ blueprint: 'careful', started_by: 'dana' }],
    };
    await lab.client.workflow.signalWithStart('saga', {
      ...options,
      signal: 'approve',
      signalArgs: [{ row: 'pay', ...lee }],
    });
    expect(await sagas.accepted(options.workflowId)).toMatchObject({
      status: 'AWAITING_HUMAN',
      refused: [{ row: 'pay' }],
    });
  });
});

describe('a decision', () => {
  test('is confirmed or refused with its cause, and counts once', async () => {
    const id = await sagas.start('order');
    await lab.gate(id, 'pay');
    await expect(sagas.approve(id, 'pay', { actor: 'sam' })).rejects.toThrow('those who may: lee, role:ops');
    await expect(sagas.approve(id, 'pya', lee)).rejects.toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('pay'),
    });
    await expect(sagas.approve(id, 'pay', { ...lee, gateId: 'old' })).rejects.toThrow('gate old is closed');
    const by = { actor: 'sam', roles: ['ops'], reason: 'checked', requestId: 'r1' };
    await Promise.all([sagas.approve(id, 'pay', by), sagas.approve(id, 'pay', by)]);
    const { rows } = await lab.ends(id);
    await sagas.approve(id, 'pay', by);
    await expect(sagas.approve(id, 'pay', lee)).rejects.toThrow('closed as COMPLETED');
    expect(rows[1].decisions).toMatchObject([{ kind: 'approve', actor: 'sam', reason: 'checked' }]);
    expect(lab.effects(id)).toEqual(['hold', 'pay 5']);
  });

  test('that is malformed in any way changes nothing', async () => {
    const id = await sagas.start('order');
    await lab.gate(id, 'pay');
    const handle = lab.client.workflow.getHandle(id);
    const abyss = {
      ...defaultPayloadConverter.toPayload([]),
      data: Buffer.from('['.repeat(50_000) + ']'.repeat(50_000)),
    };
    const junk = [undefined, 7, [], new Uint8Array(3), { row: 7 }, RawValue.fromPayload(abyss)];
    for (const payload of junk)
      for (const name of ['approve', 'sagaloop.overdue', 'unheard']) await handle.signal(name, payload);
    await lab.until(id, 'the refusals', ({ refused }) => refused.length === junk.length);
    await sagas.reject(id, 'pay', lee);
    expect((await lab.ends(id)).error.code).toBe('REJECTED');
    expect(lab.effects(id)).toEqual(['hold', 'release']);
  });

  test('that never comes is a rejection', async () => {
    expect((await lab.run('expiring')).error.code).toBe('APPROVAL_EXPIRED');
  });
});

describe('a closed saga', () => {
  test('is resumed by one of two who ask at once', async () => {
    const { id } = await lab.run('fragile');
    expect(await sagas.preview(id, { op: 'retry', row: 'each[1]' })).toMatchObject({ repeat: ['each[1]', 'last'] });
    mended.add(id);
    const results = await Promise.allSettled([sagas.resume(id, lee), sagas.resume(id, { actor: 'sam' })]);
    expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    expect(await lab.ends(id)).toMatchObject({ status: 'COMPLETED', recoveries: [{ kind: 'resume' }] });
    expect(lab.effects(id)).toEqual(['a', 'b', 'mended']);
    await listed(id, { blueprint: 'fragile' }, (found) => found.length === 1 && found[0].status === 'COMPLETED');
    await listed(id, { status: 'FAILED' }, (found) => found.length === 0);
  });

  test('keeps its record through refusals, and is resumed by a plain client', async () => {
    const before = await lab.run('fragile');
    const { id } = before;
    const recover = (request) => startPlain({ recover: request }, { workflowId: id });
    await expect(sagas.retry(id, 'nope', lee)).rejects.toThrow('retry one of: each');
    for (const request of [{ op: 'retry', row: 'nope' }, null, { op: 'resume', after_run: 'stale' }]) {
      expect(await failureOf(await recover(request))).toMatchObject({ type: 'REFUSED' });
      expect(await sagas.show(id)).toEqual(before);
    }
    await listed(id, {}, (found) => found[0]?.code === 'STEP_FAILED');
    mended.add(id);
    expect(await (await recover({ op: 'resume', actor: 'lee' })).result()).toMatchObject({ status: 'COMPLETED' });
    expect(lab.effects(id)).toEqual(['a', 'b', 'mended']);
    const refused = await recover({ op: 'resume' });
    expect((await failureOf(refused)).message).toContain('nothing to resume');
    const { closeTime } = await refused.describe();
    const [listing] = await listed(id, {}, (found) => found[0]?.ended_at === closeTime.toISOString());
    expect(listing.status).toBe('COMPLETED');
  });

  test('that was terminated shows as far as it got, and cannot be resumed', async () => {
    const id = await sagas.start('order');
    await lab.gate(id, 'pay');
    await lab.client.workflow.getHandle(id).terminate();
    expect(await sagas.show(id)).toMatchObject({
      status: 'FAILED',
      error: { code: 'TERMINATED' },
      gates: [],
      rows: [{ status: 'COMPLETED' }, { status: 'FAILED' }],
    });
    await expect(sagas.resume(id, lee)).rejects.toThrow('terminated');
    await listed(id, {}, (found) => found[0]?.code === 'TERMINATED');
  });

  test('that is gone is said to be so', async () => {
    await expect(sagas.resume("no' OR such", lee)).rejects.toMatchObject({ code: 'UNKNOWN_SAGA' });
    const handle = await startPlain({ recover: { op: 'resume' } }, { workflowId: `it's "a\\ ${crypto.randomUUID()}` });
    expect((await failureOf(handle)).message).toContain('retention');
    await expect(sagas.show(handle.workflowId)).rejects.toMatchObject({ code: 'UNKNOWN_SAGA' });
  });
});

test('an open saga is listed by its status, watched, and announced', async () => {
  const { workflowId: id } = await startPlain({ blueprint: 'pausing' });
  await listed(id, { status: 'PAUSED', blueprint: 'pausing' }, (found) => found.length === 1);
  const seen = [];
  for await (const { state } of sagas.watch(id)) {
    seen.push(state.status);
    if (seen.length > 1) continue;
    mended.add(id);
    await sagas.resume(id, lee);
  }
  expect([seen[0], seen.at(-1)]).toEqual(['PAUSED', 'COMPLETED']);
  const events = () => notices.filter(({ saga_id }) => saga_id === id).map(({ event }) => event);
  await eventually('the hook to be tried again', () => events().length === 3);
  expect(events().sort()).toEqual(['ended', 'ended', 'paused']);
});

test('a failed undo is announced, and skipped only with a reason', async () => {
  const id = await sagas.start('stuck');
  expect((await lab.status(id, 'COMPENSATION_FAILED')).remaining_undo).toEqual(['a']);
  await eventually('the notice', () => notices.some(({ saga_id, event }) => saga_id === id && event === 'undo_failed'));
  expect(await sagas.preview(id, { op: 'retry', row: 'a' })).toMatchObject({ accepted: true, undo: ['a'], repeat: [] });
  await expect(sagas.skipUndo(id, 'a', { ...lee, reason: '' })).rejects.toThrow('needs reason');
  await sagas.skipUndo(id, 'a', { ...lee, reason: 'undone by hand' });
  expect((await lab.ends(id)).rows[0].undo.status).toBe('SKIPPED');
});

test('the workers say what they serve', async () => {
  expect(await sagas.blueprints()).toContainEqual(
    expect.objectContaining({ name: 'order', version: '2', description: 'Takes an order' }),
  );
});

test('with no worker, a question is soon told so', async () => {
  const alone = new SagaClient(lab.client, { taskQueue: `${lab.taskQueue}-unserved` });
  const id = await alone.start('order');
  const answers = await Promise.allSettled([alone.state(id), alone.blueprints(), alone.approve(id, 'pay', lee)]);
  expect(answers).toMatchObject(Array(3).fill({ reason: { code: 'NO_WORKER' } }));
});

describe.each([
  ['a client’s', Connection],
  ['a worker’s', NativeConnection],
])('over %s connection', (_whose, Kind) => {
  let connection;
  beforeAll(async () => (connection = await Kind.connect({ address: ADDRESS })));
  afterAll(() => connection.close());
  const through = (options, taskQueue) =>
    new SagaClient(new Client({ connection, namespace: lab.client.options.namespace, ...options }), { taskQueue });

  test('an answer that is slow to come is given while the saga is still open', async () => {
    const slow = { encode: async (payloads) => payloads, decode: (payloads) => sleep(500, payloads) };
    const id = await sagas.start('order');
    const state = await through({ dataConverter: { payloadCodecs: [slow] } }, lab.taskQueue).state(id);
    expect(state).toMatchObject({ id, ended_at: null });
  });

  test('a query that runs out of time is asked again', async () => {
    const alone = through({}, `${lab.taskQueue}-unserved`);
    const [unanswered, id] = await Promise.all([alone.start('order'), sagas.start('order')]);
    let asked = 0;
    const query = (input, next) =>
      asked++ > 0
        ? next(input)
        : connection.withDeadline(Date.now() + 100, () =>
            next({ ...input, workflowExecution: { workflowId: unanswered } }),
          );
    expect(await through({ interceptors: { workflow: [{ query }] } }, lab.taskQueue).state(id)).toMatchObject({ id });
  });

  test('a watch that waits for a worker ends when its signal aborts', async () => {
    const alone = through({}, `${lab.taskQueue}-unserved`);
    const id = await alone.start('order');
    expect(await Array.fromAsync(alone.watch(id, { signal: AbortSignal.timeout(700) }))).toEqual([]);
  });
});
