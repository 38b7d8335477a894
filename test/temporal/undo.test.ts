import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, CancelledFailure } from '@temporalio/client';
import { eventually, openLab } from '../support/lab';

const undo = (text) => `compensation: {call: note, with: {text: "${text}"}}`;

const blueprints = {
  settles: `
steps:
  - id: refine
    kind: loop
    max_iterations: 3
    until: {cel: "steps.check.facts.n == 2"}
    steps:
      - {id: check, call: look, with: {n: {cel: loop.iteration}}}
      - {id: write, call: note, with: {text: "w{{ .Steps.check.n }}"}}
  - {id: finish, call: note, with: {text: done}}`,
  exhausts: `
steps:
  - {id: open, call: note, with: {text: open}, ${undo('close')}}
  - id: book
    until: {cel: "false"}
    max_iterations: 3
    call: note
    with: {text: "s{{ .Index }}"}
    ${undo('undo-{{ .Output.text }}')}`,
  careless: `
steps:
  - {id: slow, call: note, with: {before: began, text: landed, ms: 3500}, ${undo('undone')}}
  - {id: next, call: note, with: {text: next}}`,
  heedful: `steps: [{id: wait, call: heed, ${undo('undone')}}]`,
  late: `steps: [{id: slow, timeout_seconds: 0.2, call: note, with: {text: landed, ms: 600}, ${undo('undo-{{ .Output.text }}')}}]`,
  deaf: `
steps:
  - {id: first, call: note, with: {text: first}, ${undo('undo-first')}}
  - {id: hang, timeout_seconds: 0.2, call: hang, ${undo('undo-hang')}}`,
  deafRead: `steps: [{id: hang, timeout_seconds: 0.2, call: hangReading}]`,
  retried: `steps: [{id: flaky, call: flaky, retry: {max_attempts: 3, backoff_sec: 0}}]`,
  queued: `
steps:
  - {id: first, call: note, with: {text: first}, ${undo('undo-first')}}
  - {id: ours, needs: [first], task_queue: nobody, call: note, with: {text: ours}, ${undo('undo-ours')}}
  - {id: theirs, needs: [first], task_queue: nobody, activity: charge, ${undo('undo-theirs')}}`,
  foreign: `
steps:
  - id: pay
    activity: charge
    with: {amount: {from: $.input.amount}, key: {from: $.step.idempotency_key}}
    output_schema: {type: object, properties: {charged: {type: number, maximum: 100}}}
    timeout_seconds: 2
    compensation: {call: note, with: {text: {cel: "'refund ' + string(_compensation.has_forward_output)"}}}`,
};

let lab;
const hung = new Map();
const attempts = [];

beforeAll(async () => {
  lab = await openLab({
    blueprints,
    graceSeconds: 1,
    handlers: {
      async heed(_args, { sagaId, signal }) {
        lab.effects(sagaId).push('began');
        await sleep(60_000, undefined, { signal });
      },
      hang: (_args, { sagaId }) => new Promise((resolve) => hung.set(sagaId, resolve)),
      hangReading: { readOnly: true, run: () => new Promise(() => undefined) },
      flaky(_args, { attempt, idempotencyKey, rowId, forwardSeq }) {
        attempts.push({ attempt, idempotencyKey, rowId, forwardSeq });
        if (attempt < 3) throw new Error('not yet');
      },
    },
    worker: {
      activities: {
        async charge({ amount }) {
          if (amount < 0) throw new Error('the card was declined');
          if (amount === 0) await sleep(3000);
          return { charged: amount };
        },
      },
    },
  });
});
afterAll(async () => {
  for (const finish of hung.values()) finish({});
  await lab.close();
});

const failureOf = (id) =>
  lab.client.workflow
    .getHandle(id)
    .result()
    .catch(({ cause }) => cause);

test('a saga that completes gives a plain client its outputs', async () => {
  const args = [{ blueprint: 'settles' }];
  const result = await lab.client.workflow.execute('saga', {
    taskQueue: lab.taskQueue,
    workflowId: lab.taskQueue,
    args,
  });
  expect(result).toMatchObject({ status: 'COMPLETED', steps: { refine: { count: 2 }, finish: { text: 'done' } } });
  expect(lab.effects(lab.taskQueue)).toEqual(['w1', 'w2', 'done']);
});

test('each effect is one activity that names its row, and a read is none', async () => {
  const { id } = await lab.run('settles');
  const [{ events }] = await lab.histories(id);
  const ids = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityId ?? []);
  expect(ids.map((each) => each.replace(/ \(\d+\)$/, ''))).toEqual([
    'refine[0].write #1',
    'refine[1].write #3',
    'finish #4',
  ]);
  expect(events.filter((event) => event.workflowPropertiesModifiedEventAttributes)).toEqual([]);
});

test('a loop that runs out is undone backwards, and fails the workflow with its code', async () => {
  const { id, status } = await lab.run('exhausts');
  expect(status).toBe('COMPENSATED');
  expect(lab.effects(id)).toEqual(['open', 's0', 's1', 's2', 'undo-s2', 'undo-s1', 'undo-s0', 'close']);
  const failure = await failureOf(id);
  expect(failure).toBeInstanceOf(ApplicationFailure);
  expect(failure).toMatchObject({ type: 'LOOP_EXHAUSTED', message: expect.stringContaining('after 3 iterations') });
});

test.concurrent('a cancel waits for work that ignores it, and then closes the workflow as cancelled', async () => {
  const id = await lab.sagas.start('careless');
  await eventually('the step', () => lab.effects(id).length);
  await lab.sagas.cancel(id);
  expect(await lab.ends(id)).toMatchObject({ status: 'COMPENSATED', error: { code: 'CANCELLED' } });
  expect(lab.effects(id)).toEqual(['began', 'landed', 'undone']);
  expect(await failureOf(id)).toBeInstanceOf(CancelledFailure);
  await expect(lab.sagas.cancel(id)).rejects.toThrow('closed as COMPENSATED');
});

test.concurrent('work that a cancel stops half way is undone', async () => {
  const id = await lab.sagas.start('heedful');
  await eventually('the step', () => lab.effects(id).length);
  await lab.sagas.cancel(id);
  await lab.ends(id);
  expect(lab.effects(id)).toEqual(['began', 'undone']);
});

test.concurrent('a cancel does not undo work that no worker had taken', async () => {
  const id = await lab.sagas.start('queued');
  const handle = lab.client.workflow.getHandle(id);
  await eventually('both steps', async () => (await handle.describe()).raw.pendingActivities.length === 2);
  await lab.sagas.cancel(id);
  await lab.ends(id);
  expect(lab.effects(id)).toEqual(['first', 'undo-first']);
});

test.concurrent('a result that comes after the time-out is undone, with its own output', async () => {
  const { id, error } = await lab.run('late');
  expect(error.code).toBe('STEP_TIMED_OUT');
  expect(lab.effects(id)).toEqual(['landed', 'undo-landed']);
});

test.concurrent('work that outlasts the grace period holds every undo until it ends', async () => {
  const id = await lab.sagas.start('deaf');
  const { stuck } = await lab.status(id, 'COMPENSATION_FAILED');
  expect(stuck).toEqual([{ row: 'hang', cause: expect.stringContaining('still running') }]);
  expect(lab.effects(id)).toEqual(['first']);
  hung.get(id)({});
  expect((await lab.ends(id)).status).toBe('COMPENSATED');
  expect(lab.effects(id)).toEqual(['first', 'undo-hang', 'undo-first']);
});

test.concurrent('an operator can stop waiting for such work', async () => {
  const id = await lab.sagas.start('deaf');
  await lab.status(id, 'COMPENSATION_FAILED');
  await lab.sagas.retry(id, 'hang', { actor: 'ops' });
  await lab.ends(id);
  expect(lab.effects(id)).toEqual(['first', 'undo-hang', 'undo-first']);
});

test.concurrent('a read that never ends is not waited for', async () => {
  expect(await lab.run('deafRead')).toMatchObject({ status: 'FAILED', error: { code: 'STEP_TIMED_OUT' } });
});

test('attempts share a key, and two sagas with one id do not', async () => {
  const { id } = await lab.run('retried');
  await expect(lab.sagas.start('retried', { id })).rejects.toMatchObject({ code: 'ALREADY_STARTED' });
  await lab.run('retried', {}, { id, reuseId: true });
  expect(attempts.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 1, 2, 3]);
  const keys = attempts.map(({ idempotencyKey }) => idempotencyKey);
  expect(keys).toEqual([keys[0], keys[0], keys[0], keys[3], keys[3], keys[3]]);
  expect(keys[0]).not.toBe(keys[3]);
});

test.concurrent.each([
  [5, 'COMPLETED', undefined, []],
  [-1, 'FAILED', 'STEP_FAILED', []],
  [500, 'COMPENSATED', 'OUTPUT_INVALID', ['refund true']],
  [0, 'COMPENSATED', 'STEP_TIMED_OUT', ['refund false']],
])("a user's own activity, given %d, ends the saga as %s", async (amount, status, code, effects) => {
  const view = await lab.run('foreign', { amount });
  expect([view.status, view.error?.code, lab.effects(view.id)]).toEqual([status, code, effects]);
});
