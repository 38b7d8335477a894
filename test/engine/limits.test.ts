import { MiB } from '../../src/plan';
import { completed, Driver, failed, HOLD, nameOf, PAUSE, planOf, start, steps, UNDO } from './driver';

const range = (length) => [...Array(length).keys()];
const BIG = 'x'.repeat(MiB - 100);
const sizeOf = ({ saga }) => JSON.stringify(saga.state).length;

describe('past a limit, the saga fails and undoes', () => {
  test('arguments of 1 MiB pass, and larger ones never run', async () => {
    const yaml = steps(`id: a, call: h, ${UNDO}`, 'id: b, call: h, with: {v: {from: $.input.v}}');
    const run = (length) => start(yaml, { input: { v: 'x'.repeat(length) }, outcomes: { b: completed() } });
    expect((await run(MiB - '{"v":""}'.length)).status).toBe('COMPLETED');
    const over = await run(MiB + 100);
    expect([over.status, over.ran]).toEqual(['COMPENSATED PAYLOAD_TOO_LARGE', ['a', 'undo a']]);
  });

  test.each([
    ['iterations', 'COMPENSATED PAYLOAD_TOO_LARGE'],
    ['last', 'COMPLETED'],
    ['count', 'COMPLETED'],
  ])('of 10 MiB of results, only what a later step reads counts: %s', async (field, status) => {
    const saga = await start(
      steps(
        `id: e, foreach: [${range(10)}], call: h, ${UNDO}`,
        `id: z, call: h, when: [{path: e.${field}, exists: true}]`,
      ),
      { outcomes: Object.fromEntries(range(10).map((index) => [`e[${index}]`, completed({ BIG })])) },
    );
    expect(saga.status).toBe(status);
    expect(saga.ran.filter((name) => name.startsWith('undo'))).toHaveLength(status === 'COMPLETED' ? 0 : 9);
  });

  test('results that land after the limit is passed do not swell the state, nor does a resume', async () => {
    const saga = await start(
      steps(
        `id: e, foreach: [${range(20)}], parallel: 20, call: h`,
        'id: z, call: h, when: [{path: e.iterations, exists: true}]',
      ),
      { outcomes: Object.fromEntries(range(20).map((index) => [`e[${index}]`, completed({ BIG })])) },
    );
    expect(sizeOf(saga)).toBeLessThan(11 * MiB);
    expect([saga.decide('resume').status, saga.ran.length]).toEqual(['FAILED PAYLOAD_TOO_LARGE', 20]);
    expect(sizeOf(saga)).toBeLessThan(11 * MiB);
  });

  test('a loop that reads its previous pass keeps only that', async () => {
    const saga = await start(steps('id: l, call: h, until: [{path: l.BIG, exists: false}], max_iterations: 20'), {
      outcomes: Object.fromEntries(range(12).map((index) => [`l[${index}]`, completed({ BIG })])),
    });
    expect([saga.status, saga.ran.length]).toEqual(['COMPLETED', 13]);
  });

  test('open conversations end at 12 MiB', async () => {
    const a = { kind: 'moved', next: 'model', wrote: true, entries: [{ role: 'model', content: BIG }] };
    const saga = await start(steps(`id: a, prompt: Go, tools: [read], ${UNDO}`), { outcomes: { a } });
    expect([saga.status, saga.ran.length]).toEqual(['COMPENSATED PAYLOAD_TOO_LARGE', 14]);
  });

  test('a value too deep to store is refused, as an output and as an edit', async () => {
    const deep = JSON.parse('['.repeat(50_000) + ']'.repeat(50_000));
    const saga = await start(steps(`id: a, prompt: Go, hitl: true`, `id: b, call: h, ${UNDO}`), {
      outcomes: { b: HOLD, 'undo b': HOLD },
    });
    expect(saga.attempt('approve', 'a', { output: deep })).toBe('output nests more than 500 levels deep');
    saga.decide('approve', 'a').finish('b', completed(deep)).finish('undo b', completed(deep));
    expect([saga.status, saga.row('b').status]).toEqual(['COMPENSATED PAYLOAD_TOO_LARGE', 'COMPENSATED']);
  });
});

test('a wide fan-out of large arguments waits for room, and loses no item', async () => {
  const saga = await start(
    steps(`id: e, foreach: [${range(8)}], parallel: 8, call: h, with: {v: {from: $.input.BIG}}`),
    {
      input: { BIG },
      outcomes: Object.fromEntries(range(8).map((index) => [`e[${index}]`, HOLD])),
    },
  );
  expect(saga.running).toHaveLength(4);
  for (const index of range(8)) saga.finish(`e[${index}]`);
  expect(saga.status).toBe('COMPLETED');
});

describe('the largest sagas', () => {
  const step = (id, more = {}) => ({ id, call: 'h', compensation: { call: 'u' }, ...more });
  const loop = (more = {}, body = {}) => ({
    id: 'e',
    foreach: range(999),
    steps: range(99).map((n) => step(`s${n}`, body)),
    ...more,
  });

  /** Completes every task but `z`, and gives their names. */
  function run(saga, each?) {
    const names = [];
    while (saga.out.length > 0) {
      const [command] = saga.out;
      names.push(nameOf(command.task));
      each?.(names.length);
      saga.outcome(command, command.task.row === 'z' ? failed() : completed());
    }
    return names;
  }

  async function begin(blueprint) {
    const saga = new Driver(await planOf(blueprint));
    saga.send({ type: 'tick' });
    return saga;
  }

  test('999 x 99 rows are undone in exact reverse order, with a small state, reading each page once', async () => {
    const saga = await begin(JSON.stringify({ steps: [loop(), step('z')] }));
    const sizes = [];
    const names = run(saga, (done) => done % 9973 === 0 && sizes.push(sizeOf(saga)));
    const forward = range(999).flatMap((index) => range(99).map((n) => `e[${index}].s${n}`));
    const expected = [...forward, 'z', ...forward.toReversed().map((name) => `undo ${name}`)];
    expect([names.length, names.findIndex((name, at) => name !== expected[at])]).toEqual([expected.length, -1]);
    expect(saga.state).toMatchObject({ status: 'COMPENSATED', row_count: 98_902 });
    expect(Math.max(...sizes)).toBeLessThan(1.5 * MiB);
    expect(saga.pagesRead).toBeLessThanOrEqual(saga.pages.size);
  });

  test('a long run of skipped rows is broken up, so that no one event takes long', async () => {
    const saga = await begin(JSON.stringify({ steps: [loop({ foreach: range(100) }, { when: { cel: 'false' } })] }));
    const counts = [saga.state.row_count];
    while (saga.wake !== undefined) {
      saga.now = saga.wake;
      saga.send({ type: 'tick' });
      counts.push(saga.state.row_count);
    }
    expect([saga.state.status, counts.at(-1)]).toEqual(['COMPLETED', 9900]);
    expect(Math.max(...counts.map((count, at) => count - (counts[at - 1] ?? 0)))).toBeLessThan(3000);
  });

  test('a retry lists what it has still to undo, though the rows are sealed', async () => {
    const saga = await begin(`${PAUSE}steps: ${JSON.stringify([loop({ foreach: range(100) }), step('z')])}`);
    run(saga);
    saga.send({ type: 'signal', name: 'retry', payload: { row: 'e[1]' } });
    expect(saga.pages.size).toBeGreaterThan(2);
    expect(saga.state.remaining_undo_count).toBe(99 * 99);
    expect(saga.state.remaining_undo).toEqual([...range(99).map((n) => `e[99].s${98 - n}`), 'e[98].s98']);
  });

  test.each([
    ['a list', () => undefined],
    ['a chain of needs', (n) => (n === 0 ? [] : [`s${n - 1}`])],
    ['a wide graph', (n) => (n === 998 ? range(998).map((need) => `s${need}`) : [])],
  ])('999 steps in %s run, are undone in reverse, and resume', async (_, needs) => {
    const ids = [...range(998).map((n) => `s${n}`), 'z'];
    const saga = await begin(JSON.stringify({ steps: ids.map((id, n) => step(id, { needs: needs(n) })) }));
    const expected = [
      ...ids,
      ...ids
        .slice(0, -1)
        .map((id) => `undo ${id}`)
        .reverse(),
    ];
    expect(run(saga)).toEqual(expected);
    saga.send({ type: 'signal', name: 'resume', payload: {} });
    expect(run(saga)).toEqual(expected);
  });
});
