import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLab } from '../support/lab';
import { eventually, folders, unique } from './support';

const folder = folders();
const GATED = unique('gated');
const BLUEPRINTS = {
  [GATED]: `
input_schema: {type: object, properties: {n: {type: integer}}}
steps:
  - {id: book, call: note, with: {text: book}, compensation: {call: note, with: {text: unbook}}}
  - {id: pay, requires_approval: true, approvers: ['role:ops'], call: note, with: {text: pay}}`,
  asks: `
steps:
  - {id: pick, call: note, with: {text: '{{ .Answer }}'}, gates: [{field: text, equals: '', action: needs_input, message: "Which?\\e[2J"}]}`,
  pauses: `
on_failure: pause
steps:
  - {id: each, foreach: [a, b], call: note, with: {text: '{{ .Item }}'}, compensation: {call: note, with: {text: 'undo-{{ .Item }}'}}}
  - {id: mail, call: note, with: {text: mail}}
  - {id: last, run: 'test -e "$SAGA_ID"'}`,
  sticks: `
steps:
  - {id: a, call: note, with: {text: a}, compensation: {call: note, with: {text: undo-a}}}
  - {id: b, call: note, with: {text: b}, compensation: {call: note, with: {text: b, fail: true}, retry: {max_attempts: 1}}}
  - {id: c, call: note, with: {text: c, fail: true}}`,
  long: `
steps:
  - id: big
    until: {cel: 'false'}
    max_iterations: 60
    steps: [{id: x, call: look, with: {i: {from: $.loop.iteration}}}, {id: y, call: look}, {id: z, call: look}]`,
};

let lab, here;
beforeAll(async () => {
  lab = await openLab({ blueprints: BLUEPRINTS, pageBytes: 2048 });
  here = folder({}, { SAGALOOP_TASK_QUEUE: lab.taskQueue });
});
afterAll(() => lab.close());

test('a saga is started, found, read, refused to the wrong person, approved and watched to its end', async () => {
  const id = (await here.run('start', GATED)).stdout.trim();
  const { gate_id } = await lab.gate(id, 'pay');
  await eventually(async () => (await Array.fromAsync(lab.sagas.gates())).some(({ saga }) => saga === id));
  const [list, gates, show, refused] = await Promise.all([
    here.json('list', '--status', 'awaiting_human', '--blueprint', GATED),
    here.run('gates'),
    here.run('show', id),
    here.run('approve', id, 'pay'),
  ]);
  expect(list.json).toMatchObject([{ id, status: 'AWAITING_HUMAN' }]);
  expect(gates.stdout).toMatch(new RegExp(`${id} +pay +approval +role:ops`));
  expect(show.stdout).toMatch(/✓ book .*\n\? pay/);
  expect(show.stdout).toContain(`sagaloop approve ${id} pay --gate-id ${gate_id}`);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/lee may not decide.*role:ops/)]);

  const watch = here.spawn(['watch', id, '--json']);
  expect((await here.run('approve', id, 'pay', '--role', 'dev', '--role', 'ops', '--reason', 'fine')).code).toBe(0);
  const { code, stdout } = await watch.ended;
  expect(code).toBe(0);
  expect(JSON.parse(stdout).rows[1].decisions).toMatchObject([{ kind: 'approve', actor: 'lee', reason: 'fine' }]);
});

test('a start that the worker refuses is exit 2, and a saga, row or worker that is not there is exit 1', async () => {
  const id = await lab.sagas.start(GATED);
  await lab.gate(id, 'pay');
  const results = await Promise.all([
    here.json('start', GATED, '--input', '{"n": "x"}'),
    here.json('show', 'no-such-saga'),
    here.json('show', id, 'pya'),
    here.json('start', GATED, '--task-queue', unique('unserved')),
  ]);
  expect(results.map(({ code, json }) => [code, json.error.code])).toEqual([
    [2, 'INVALID_INPUT'],
    [1, 'UNKNOWN_SAGA'],
    [1, 'UNKNOWN_ROW'],
    [1, 'NO_WORKER'],
  ]);
  expect(results[2].json.error.message).toContain('book, pay');
  expect(results[3].json.error.message).toContain(`${results[3].json.id} is started`);

  expect((await here.run('cancel', id)).code).toBe(0);
  expect((await lab.ends(id)).error.code).toBe('CANCELLED');
  expect(lab.effects(id)).toEqual(['book', 'unbook']);
});

test('a question is shown disarmed, and its answer reaches the step', async () => {
  const id = await lab.sagas.start('asks');
  await lab.gate(id, 'pick');
  expect((await here.run('show', id, 'pick')).stdout).toContain('│ Which?\\u001b[2J');
  expect((await here.run('answer', id, 'pick', 'the "blue" one')).code).toBe(0);
  expect((await lab.ends(id)).steps.pick).toEqual({ text: 'the "blue" one' });
});

test('retry says what it will undo and repeat, --dry-run does none of it, and one request counts once', async () => {
  const id = await lab.sagas.start('pauses');
  await lab.status(id, 'PAUSED');
  const { json } = await here.json('retry', id, 'each[1]', '--dry-run');
  expect(json).toMatchObject({ undo: ['each[1]'], repeat: ['each[1]', 'mail', 'last'], irreversible: ['mail'] });
  expect(lab.effects(id)).toEqual(['a', 'b', 'mail']);

  writeFileSync(join(lab.dir, id), '');
  const { code, stderr } = await here.run('retry', id, 'each[1]', '--request-id', 'once');
  expect([code, stderr]).toEqual([0, expect.stringMatching(/undo +each\[1\].*second time: mail/s)]);
  await lab.ends(id);
  const [again, show] = await Promise.all([
    here.run('retry', id, 'each[1]', '--request-id', 'once'),
    here.run('show', id),
  ]);
  expect([again.code, lab.effects(id)]).toEqual([0, ['a', 'b', 'mail', 'undo-b', 'b', 'mail']]);
  expect(show.stdout).toMatch(/3 superseded rows.*retry each\[1\] by lee/s);
});

test('a stuck undo is shown with what remains, and is skipped with a reason', async () => {
  const id = await lab.sagas.start('sticks');
  await lab.status(id, 'COMPENSATION_FAILED');
  const [show, preview] = await Promise.all([here.run('show', id), here.json('retry', id, 'b', '--dry-run')]);
  expect(show.stdout).toMatch(/undo of b is stuck.*refused b.*2 rows left to undo: b, a/s);
  expect(preview.json.undo).toEqual(['b', 'a']);
  expect((await here.paste(/sagaloop skip-undo .*/.exec(show.stdout)[0])).code).toBe(0);
  await lab.ends(id);
  expect(lab.effects(id)).toEqual(['a', 'b', 'undo-a']);
});

test('a long loop is folded, and opens by loop, iteration and row, from the archive', async () => {
  const { id } = await lab.run('long');
  const [saga, loop, iteration, row] = await Promise.all(
    [[], ['big'], ['big[7]'], ['big[7].x']].map(async (part) => (await here.run('show', id, ...part)).stdout),
  );
  expect(saga).toMatch(/✗ big .*60 of at most 60 iterations.*big\[2\].*… 54 more\n.*big\[57\]/s);
  expect(loop.match(/big\[\d+\]/g)).toHaveLength(60);
  expect(iteration.match(/big\S+/g)).toEqual(['big[7].x', 'big[7].y', 'big[7].z']);
  expect(row).toMatch(/forward_seq 21.*Arguments.*"i": 8/s);
});
