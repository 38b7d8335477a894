import { completed, exited, failed, HOLD, start, steps, timedOut, UNDO } from './driver';

describe('a loop block', () => {
  const block = (until, max, ...body) =>
    `id: l, kind: loop, max_iterations: ${max}, until: {cel: "${until}"}, steps: [${body.map((step) => `{${step}}`)}]`;

  test('runs once under a constant condition, and then mints the tail', async () => {
    const saga = await start(steps(block('true', 1, 'id: a, call: h'), 'id: z, call: h'));
    expect(saga.status).toBe('COMPLETED');
    expect(saga.view.rows).toMatchObject([
      { id: 'l[0].a', forward_seq: 0, loop_id: 'l', iteration: 1 },
      { id: 'z', forward_seq: 1, loop_id: null, iteration: null },
    ]);
  });

  test('succeeds when it settles on its last allowed pass', async () => {
    const saga = await start(
      steps(
        block('steps.a.facts.n == 3', 3, 'id: a, call: h, with: {n: {cel: loop.iteration}}'),
        `id: z, call: h, with: {text: {cel: "loops.l.status + string(loops.l.iteration) + string(steps.a.facts.n)"}}`,
      ),
    );
    expect(saga.status).toBe('COMPLETED');
    expect(saga.texts).toEqual(['exited33']);
  });

  test('runs N passes under a bound of N, and undoes each from its own row', async () => {
    const undo = 'compensation: {call: u, with: {text: {from: $.steps.a.output.data.id}, was: {from: $.arguments.id}}}';
    const saga = await start(
      steps(
        `id: p, call: h, ${UNDO}`,
        block('false', 3, `id: a, call: h, with: {id: "t{{ .Index }}"}, ${undo}`),
        'id: z, call: h',
      ),
    );
    expect(saga.status).toBe('COMPENSATED LOOP_EXHAUSTED');
    expect(saga.ran).toEqual([
      'p',
      'l[0].a',
      'l[1].a',
      'l[2].a',
      'undo l[2].a',
      'undo l[1].a',
      'undo l[0].a',
      'undo p',
    ]);
    expect(saga.tasks.slice(4, 7).map(({ job }) => job.arguments)).toEqual(
      ['t2', 't1', 't0'].map((id) => ({ text: id, was: id })),
    );
    expect(saga.state.loops.l).toMatchObject({ status: 'exhausted', iteration: 3, max_iterations: 3 });
  });

  test("never reads a skipped step's old output", async () => {
    const saga = await start(
      steps(
        block('!has(steps.a.facts.n)', 5, 'id: a, call: h, with: {n: 1}, when: {cel: "index < 2"}', 'id: b, call: h'),
        'id: z, call: h, with: {seen: {from: $.steps.a}}',
      ),
    );
    expect(saga.ran).toEqual(['l[0].a', 'l[0].b', 'l[1].a', 'l[1].b', 'l[2].b', 'z']);
    expect(saga.row('z').output).toEqual({ seen: { output: { data: {} }, facts: {} } });
    expect(saga.view.steps).not.toHaveProperty('a');
  });

  test('mints the prefix and the first pass at the start, and the rest as it is reached', async () => {
    const saga = await start(
      steps(
        'id: p, call: h',
        'id: q, call: h',
        block('index == 1', 3, 'id: a, call: h', 'id: b, call: h'),
        'id: y, call: h',
        'id: z, call: h',
      ),
      { outcomes: { p: HOLD, 'l[1].a': HOLD, y: HOLD } },
    );
    expect(saga.rows).toEqual(['p RUNNING', 'q PENDING', 'l[0].a PENDING', 'l[0].b PENDING']);
    expect(saga.finish('p').rows.slice(4)).toEqual(['l[1].a RUNNING', 'l[1].b PENDING']);
    expect(saga.finish('l[1].a').rows.slice(6)).toEqual(['y RUNNING', 'z PENDING']);
    expect(saga.view.rows.map((row) => row.forward_seq)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  });

  test('keeps a bucket for each sibling loop', async () => {
    const saga = await start(
      steps(
        block('loop.iteration == 2', 4, 'id: a, call: h'),
        `id: m, kind: loop, max_iterations: 5, until: {cel: "loop.iteration > loops.l.iteration"}, steps: [{id: b, call: h}]`,
      ),
    );
    expect(saga.state.loops).toMatchObject({ l: { iteration: 2 }, m: { iteration: 3, status: 'exited' } });
  });

  test('aborts at a failing body step, with no further pass', async () => {
    const saga = await start(steps(block('false', 3, `id: a, call: h, ${UNDO}`, 'id: b, call: h')), {
      outcomes: { 'l[1].a': failed() },
    });
    expect(saga.status).toBe('COMPENSATED STEP_FAILED');
    expect(saga.rows).toEqual(['l[0].a COMPENSATED', 'l[0].b COMPLETED', 'l[1].a FAILED', 'l[1].b SKIPPED']);
  });

  test.each([
    ['throws', 'steps.a.facts.missing == 1'],
    ['is not a boolean', 'steps.a.facts.n'],
  ])('fails, and never goes round again, when its condition %s', async (_, until) => {
    const saga = await start(steps(block(until, 3, `id: a, call: h, with: {n: 1}, ${UNDO}`)));
    expect(saga.status).toBe('COMPENSATED UNTIL_EVALUATION_FAILED');
    expect(saga.ran).toEqual(['l[0].a', 'undo l[0].a']);
  });
});

describe('until and while', () => {
  const repair = (mode, equals) => `
steps:
  - id: l
    ${mode}: [{path: check.ok, equals: ${equals}}]
    max_iterations: 3
    steps:
      - {id: fix, call: h, with: {text: "{{ with .Steps.check }}{{ .stdout }}{{ else }}none{{ end }}"}}
      - {id: check, run: make, ${UNDO}}
`;
  const red = { 'l[0].check': exited(1, 'first'), 'l[1].check': exited(2, 'second') };

  test.each([
    ['until', true],
    ['while', false],
  ])('%s reads the latest pass, and each pass sees the one before', async (mode, equals) => {
    const saga = await start(repair(mode, equals), { outcomes: red });
    expect(saga.status).toBe('COMPLETED');
    expect(saga.texts).toEqual(['none', 'first', 'second']);
    expect(saga.view.steps.l).toMatchObject({ count: 3, last: { fix: { text: 'second' }, check: { ok: true } } });
  });

  test('while runs once before it is read', async () => {
    expect((await start(repair('while', false))).ran).toEqual(['l[0].fix', 'l[0].check']);
  });

  test.each([
    ['until', true, 'l: until condition not met after 3 iterations — last check: when check.ok = true (was false)'],
    [
      'while',
      false,
      'l: while condition still holds after 3 iterations — last check: when check.ok = false (was false)',
    ],
  ])('%s quotes the last check when it runs out, and undoes tolerated exits', async (mode, equals, message) => {
    const saga = await start(repair(mode, equals), { outcomes: { ...red, 'l[2].check': exited(1) } });
    expect(saga.state.error).toEqual({ code: 'LOOP_EXHAUSTED', message });
    expect(saga.ran.slice(6)).toEqual(['undo l[2].check', 'undo l[1].check', 'undo l[0].check']);
  });

  test('a time-out fails even a step that the condition reads', async () => {
    const saga = await start(repair('until', true), { outcomes: { 'l[0].check': timedOut() } });
    expect(saga.status).toBe('COMPENSATED STEP_TIMED_OUT');
  });

  test('a non-zero exit fails a body step that nothing routes on', async () => {
    const body = '[{id: a, run: x}, {id: b, run: y}]';
    const saga = await start(steps(`id: l, until: [{path: b.ok, equals: true}], max_iterations: 3, steps: ${body}`), {
      outcomes: { 'l[0].a': exited(3) },
    });
    expect(saga.state.error).toEqual({ code: 'STEP_FAILED', message: 'l[0].a: the script exited with 3' });
  });

  test('a step repeats itself, with a durable wait between passes and none after the last', async () => {
    const saga = await start(
      steps('id: poll, run: x, until: [{path: poll.exitCode, equals: 0}], max_iterations: 9, interval_seconds: 60'),
      { outcomes: { 'poll[0]': exited(1), 'poll[1]': exited(1) } },
    );
    expect(saga.wait(59).ran).toEqual(['poll[0]']);
    expect(saga.wait(1).ran).toEqual(['poll[0]', 'poll[1]']);
    expect(saga.wait(60).status).toBe('COMPLETED');
    expect(saga.view.steps.poll.iterations.map(({ exitCode }) => exitCode)).toEqual([1, 1, 0]);
  });

  test("a loop's own when is read once, on entry", async () => {
    const saga = await start(
      steps('id: l, when: {cel: "loops.l.iteration == 0"}, until: {cel: "index == 2"}, max_iterations: 3, call: h'),
    );
    expect(saga.ran).toEqual(['l[0]', 'l[1]', 'l[2]']);
  });

  test('a skipped loop runs nothing, and says so', async () => {
    const saga = await start(
      steps(
        'id: l, when: {cel: "false"}, until: {cel: "true"}, max_iterations: 3, call: h',
        'id: z, call: h, with: {text: {cel: loops.l.status}, l: {from: $.steps.l.facts}}',
      ),
    );
    expect(saga.rows).toEqual(['l[0] SKIPPED', 'z COMPLETED']);
    expect(saga.row('z').output).toEqual({ text: 'skipped', l: {} });
  });
});

describe('foreach', () => {
  const LIST = 'input_schema: {type: object, properties: {list: {type: array}}}\n';
  const over = (list, keys, ...after) =>
    start(LIST + steps(`id: e, foreach: input.list, ${keys}`, ...after), { input: { list } });

  test('slides a window, and keeps results in item order', async () => {
    const saga = await start(
      steps(
        'id: e, foreach: [a, b, c, d], parallel: 2, call: h',
        'id: z, call: h, with: {all: {from: $.steps.e.facts}}',
      ),
      { outcomes: { 'e[0]': HOLD, 'e[1]': HOLD, 'e[2]': HOLD, 'e[3]': HOLD } },
    );
    expect(saga.rows).toEqual(['e[0] RUNNING', 'e[1] RUNNING']);
    expect(saga.finish('e[1]', completed({ n: 1 })).running).toEqual(['e[0]', 'e[2]']);
    for (const n of [2, 3, 0]) saga.finish(`e[${n}]`, completed({ n }));
    const iterations = [0, 1, 2, 3].map((n) => ({ n }));
    expect(saga.row('z').output.all).toEqual({ iterations, count: 4, last: { n: 3 } });
    expect(saga.view.steps.e).toEqual(saga.row('z').output.all);
  });

  test('gives count 0 and no last for an empty list', async () => {
    const saga = await over([], 'call: h', 'id: z, call: h, with: {all: {from: $.steps.e.output.data}}');
    expect(saga.ran).toEqual(['z']);
    expect(saga.row('z').output.all).toEqual({ iterations: [], count: 0 });
  });

  test.each([
    [3, 'call: h, max_iterations: 2'],
    [1000, 'call: h'],
  ])('refuses a list of %i before any item runs, and never cuts it', async (length, keys) => {
    const saga = await over(Array(length).fill(0), keys);
    expect([saga.status, saga.ran]).toEqual(['FAILED LOOP_LIMIT_EXCEEDED', []]);
  });

  test('fails when its list is not there', async () => {
    const saga = await over(undefined, 'call: h');
    expect(saga.state.error.message).toBe('e: foreach needs a list at input.list, and nothing is there');
  });

  test("runs over an earlier step's array", async () => {
    const saga = await start(
      steps(
        'id: a, call: h, with: {xs: {value: [{n: p}, {n: q}]}}, output_schema: {type: object, properties: {xs: {type: array}}}',
        'id: e, foreach: a.xs, call: h, with: {text: "{{ .Index }}{{ .Item.n }}"}',
      ),
    );
    expect(saga.texts).toEqual(['0p', '1q']);
  });

  test("reads a body step's when against its item, which sees no other item", async () => {
    const body = `[{id: a, call: h, with: {n: {cel: item}}, when: {cel: "item != 2"}}, {id: b, call: h, with: {text: "<{{ .Steps.a.n }}>"}}]`;
    const saga = await over([1, 2, 3], `steps: ${body}`);
    expect(saga.texts).toEqual(['<1>', '<>', '<3>']);
    expect(saga.view.steps.e.iterations[1]).toEqual({ b: { text: '<>' } });
  });

  test('lets running items settle after a failure, and undoes only those that took effect', async () => {
    const undo = 'compensation: {call: u, with: {text: "{{ .Item }}"}}';
    const saga = await start(
      steps(`id: e, foreach: [a, b, c, d], parallel: 3, steps: [{id: s, call: h, ${undo}}, {id: t, call: h}]`),
      {
        outcomes: { 'e[0].s': HOLD, 'e[1].s': HOLD, 'e[2].s': failed() },
      },
    );
    expect(saga.finish('e[1].s').running).toEqual(['e[0].s']);
    expect(saga.finish('e[0].s').ran).toEqual(['e[0].s', 'e[1].s', 'e[2].s', 'undo e[1].s', 'undo e[0].s']);
    expect([saga.status, saga.texts]).toEqual(['COMPENSATED STEP_FAILED', ['b', 'a']]);
  });

  test('never renders a value twice, and prints whole numbers whole', async () => {
    const saga = await over(
      ['{{ .RunID }}', 20200219],
      'steps: [{id: a, call: h, with: {v: {cel: item}}}, {id: b, call: h, with: {text: "{{ .Steps.a.v }}"}}]',
    );
    expect(saga.texts).toEqual(['{{ .RunID }}', '20200219']);
  });

  test('waits its interval between items', async () => {
    const saga = await over([0, 1, 2], 'call: h, interval_seconds: 10');
    expect(saga.wait(19).ran).toEqual(['e[0]', 'e[1]']);
    expect(saga.wait(1).status).toBe('COMPLETED');
  });

  test("reads the loop's gates against its aggregate", async () => {
    const gates = 'gates: [{field: count, equals: 2, action: fail, message: "{{ .Output.count }} is too few"}]';
    const saga = await over([1, 2], `${gates}, steps: [{id: a, call: h, ${UNDO}}]`);
    expect(saga.state.error).toEqual({ code: 'GATE_FAILED', message: 'e: 2 is too few' });
    expect(saga.ran.slice(2)).toEqual(['undo e[1].a', 'undo e[0].a']);
  });
});
