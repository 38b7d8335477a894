import { previewRecovery } from '../../src/engine';
import { completed, CRASH, failed, HOLD, PAUSE, start, steps, timedOut, UNDO } from './driver';

const once = (...names) => ({ outcomes: Object.fromEntries(names.map((name) => [name, [failed()]])) });

/** What runs because of a resume or a retry. */
function after(saga, name, row?) {
  const before = saga.ran.length;
  return saga.decide(name, row).ran.slice(before);
}

describe('on_failure: pause', () => {
  const paused = () => start(PAUSE + steps(`id: a, call: h, ${UNDO}`, 'id: b, call: h', 'id: c, call: h'), once('b'));

  test('holds the saga open with nothing undone', async () => {
    const saga = await paused();
    expect(saga.state).toMatchObject({ status: 'PAUSED', ended_at: null, remaining_undo: ['a'] });
    expect([saga.ran, saga.notices.map(({ event }) => event)]).toEqual([['a', 'b'], ['paused']]);
  });

  test('undoes on cancel, and keeps the first error in the message', async () => {
    const saga = (await paused()).cancel();
    expect([saga.status, saga.ran.at(-1)]).toEqual(['COMPENSATED CANCELLED', 'undo a']);
    expect(saga.state.error.message).toContain('STEP_FAILED: b: no');
  });

  test('resumes with new rows, and keeps the old as superseded', async () => {
    const saga = (await paused()).decide('resume', undefined, { reason: 'mended' });
    expect(saga.rows).toEqual([
      'a COMPLETED',
      'b FAILED superseded',
      'c SKIPPED superseded',
      'b COMPLETED',
      'c COMPLETED',
    ]);
    expect(saga.state).toMatchObject({
      status: 'COMPLETED',
      recoveries: [{ kind: 'resume', actor: 'lee', reason: 'mended' }],
    });
  });

  test('lets one of two recoveries win', async () => {
    const saga = await paused();
    saga.outcomes.b = HOLD;
    expect(saga.decide('resume').attempt('retry', 'a')).toContain('this one is still going');
  });
});

describe('resume', () => {
  test('is refused for a saga that completed', async () => {
    expect((await start(steps('id: a, call: h'))).attempt('resume')).toContain('nothing to resume');
  });

  test('keeps the finished iterations of a closed saga, and what they gave', async () => {
    const saga = await start(
      steps(
        'id: s, call: h, when: {cel: "false"}',
        'id: e, foreach: [a, b, c], call: h, with: {v: {cel: item}}',
        'id: z, call: h, with: {e: {from: $.steps.e.facts.iterations}}',
      ),
      once('e[1]'),
    );
    expect([saga.status, after(saga, 'resume')]).toEqual(['FAILED STEP_FAILED', ['e[1]', 'e[2]', 'z']]);
    expect([saga.rows[0], saga.row('z').output.e]).toEqual(['s SKIPPED', [{ v: 'a' }, { v: 'b' }, { v: 'c' }]]);
  });

  test('keeps the parallel items that finished', async () => {
    const saga = await start(
      PAUSE + steps(`id: e, foreach: [a, b, c, d], parallel: 3, call: h, ${UNDO}`),
      once('e[0]'),
    );
    expect(after(saga, 'resume')).toEqual(['e[0]', 'e[3]']);
  });

  test('goes on in the middle of a pass, which still sees the pass before', async () => {
    const body = `[{id: a, call: h}, {id: b, call: h, with: {text: "{{ .Steps.b.text }}x"}}]`;
    const saga = await start(
      steps(`id: l, until: [{path: b.text, equals: xxx}], max_iterations: 3, steps: ${body}`),
      once('l[1].b'),
    );
    expect([after(saga, 'resume'), saga.status]).toEqual([['l[1].b', 'l[2].a', 'l[2].b'], 'COMPLETED']);
  });

  test("does not read a loop's when again", async () => {
    const saga = await start(
      steps(
        'id: l, foreach: [1, 2], call: h, needs: [], when: {cel: "loops.m.status == \'pending\'"}',
        'id: m, foreach: [1], call: h',
      ),
      once('l[1]'),
    );
    expect(after(saga, 'resume')).toEqual(['l[1]']);
  });

  test('keeps a skip_to', async () => {
    const saga = await start(
      steps(
        'id: a, call: h, with: {n: 1}, gates: [{field: n, equals: 1, action: skip_to, skip_to: c}]',
        'id: b, call: h',
        'id: c, call: h',
      ),
      once('c'),
    );
    expect(after(saga, 'resume')).toEqual(['c']);
  });

  test('runs undone rows again under new keys, with all that follows them', async () => {
    const saga = await start(
      steps('id: a, call: h', `id: b, call: h, ${UNDO}`, 'id: c, call: look', 'id: d, call: h'),
      {
        ...once('d'),
        readOnly: ['look'],
      },
    );
    expect([after(saga, 'resume'), saga.status]).toEqual([['b', 'c', 'd'], 'COMPLETED']);
    expect(new Set(saga.tasks.map(({ key }) => key)).size).toBe(saga.tasks.length);
  });

  test('does not count a read-only step as an effect because it once crashed', async () => {
    const saga = await start(steps(`id: a, call: h, ${UNDO}`, 'id: b, call: look', 'id: c, call: h'), {
      outcomes: { b: [CRASH], c: [failed()] },
      readOnly: ['look'],
    });
    expect(after(saga, 'resume')).toEqual(['a', 'b', 'c']);
  });

  test('refuses to repeat a finished effect that has no undo, and names the retry that does', async () => {
    const saga = await start(steps(`id: a, call: h, ${UNDO}`, 'id: mail, call: h', 'id: c, call: h'), once('c'));
    const before = saga.view;
    expect(saga.attempt('resume')).toMatch(/repeat mail, whose effect has no undo.*run: retry a$/);
    expect({ ...saga.view, refused: [], revision: before.revision }).toEqual(before);
    expect(after(saga, 'retry', 'a')).toEqual(['a', 'mail', 'c']);
  });

  test('refuses after a skipped undo, and so does a retry from further on', async () => {
    const saga = await start(
      steps('id: a, call: h, compensation: {call: u, retry: {max_attempts: 1}}', 'id: b, call: h'),
      once('b', 'undo a'),
    );
    saga.decide('skip_undo', 'a', { reason: 'it stays' });
    expect(saga.attempt('resume')).toMatch(/whose undo was skipped.*run: retry a$/);
    expect(saga.attempt('retry', 'b')).toMatch(/run: retry a$/);
  });

  test('refuses a loop that ran out, and a retry gives it its passes back', async () => {
    const saga = await start(steps('id: l, call: h, until: {cel: "false"}, max_iterations: 2'));
    expect(saga.attempt('resume')).toMatch(/no pass left.*run: retry l$/);
    expect(after(saga, 'retry', 'l')).toEqual(['l[0]', 'l[1]']);
    expect(after(saga, 'retry', 'l[1]')).toEqual(['l[1]']);
  });

  test('runs a loop that ran out again once its passes are undone', async () => {
    const saga = await start(steps(`id: l, call: h, until: {cel: "false"}, max_iterations: 1, ${UNDO}`));
    expect(after(saga, 'resume')).toEqual(['l[0]', 'undo l[0]']);
  });

  test.each([
    ['a step', `id: a, call: h, with: {n: 1}, gates: [{field: n, equals: 1, action: fail}], ${UNDO}`, ['undo a', 'a']],
    ['a loop', 'id: a, foreach: [1], gates: [{field: count, equals: 1, action: fail}], steps: [{id: b, call: h}]', []],
  ])('does not pass the failed gate of %s', async (_, step, ran) => {
    const saga = await start(PAUSE + steps(step, 'id: z, call: h'));
    expect([after(saga, 'resume'), saga.status]).toEqual([ran, 'PAUSED GATE_FAILED']);
    expect(saga.notices.map(({ event }) => event)).toEqual(['paused', 'paused']);
  });
});

describe('a row of unknown outcome', () => {
  const keys = (saga, name) => saga.tasks.filter(({ row, undo }) => row === name && !undo).map(({ key }) => key);

  test('keeps its key on resume, and is not undone first', async () => {
    const saga = await start(PAUSE + steps(`id: a, call: h, ${UNDO}`), { outcomes: { a: [timedOut()] } });
    expect([after(saga, 'resume'), keys(saga, 'a'), saga.rows]).toEqual([
      ['a'],
      ['trace-0', 'trace-0'],
      ['a COMPLETED'],
    ]);
  });

  test('is still owed its undo if it then reports a failure', async () => {
    const saga = await start(PAUSE + steps(`id: a, call: h, ${UNDO}`), { outcomes: { a: [timedOut(), failed()] } });
    expect(saga.decide('resume').cancel().ran).toEqual(['a', 'a', 'undo a']);
  });

  test('is still owed its undo if the saga is cancelled before it runs again', async () => {
    const saga = await start(PAUSE + steps(`id: e, foreach: [0, 1, 2], parallel: 3, call: h, ${UNDO}`), {
      outcomes: { 'e[0]': [failed('refused')], 'e[1]': [failed()], 'e[2]': [timedOut()], 'undo e[0]': [HOLD] },
    });
    saga.decide('resume').cancel().finish('undo e[0]');
    expect([saga.status, saga.ran.slice(3)]).toEqual(['COMPENSATED CANCELLED', ['undo e[0]', 'undo e[2]']]);
    saga.handOver();
    expect(after(saga, 'resume')).toEqual(['e[0]', 'e[1]', 'e[2]']);
  });

  test('with no undo keeps its key even when the rows before it run again', async () => {
    const saga = await start(steps(`id: a, call: h, ${UNDO}`, 'id: b, call: h'), {
      outcomes: { a: [completed(), failed()], b: [timedOut()] },
    });
    expect(keys(saga.decide('resume').decide('resume'), 'b')).toEqual(['trace-1', 'trace-1']);
  });

  test('gets a new key from a retry, after its undo', async () => {
    const saga = await start(PAUSE + steps(`id: a, call: h, ${UNDO}`), { outcomes: { a: [timedOut()] } });
    expect([after(saga, 'retry', 'a'), keys(saga, 'a')]).toEqual([
      ['undo a', 'a'],
      ['trace-0', 'trace-1'],
    ]);
  });

  test('never gets past a policy that has denied it', async () => {
    const guarded = 'id: b, call: h, with: {n: {from: $.steps.a.facts.n}}, policy: {cel: "arguments.n == 1"}';
    const saga = await start(PAUSE + steps(`id: a, call: h, ${UNDO}`, guarded), {
      outcomes: { a: [completed({ n: 1 }), completed({ n: 2 })], b: [timedOut()] },
    });
    expect([after(saga.cancel(), 'resume'), saga.status]).toEqual([['a'], 'PAUSED POLICY_DENIED']);
    expect([after(saga, 'resume'), saga.status]).toEqual([[], 'PAUSED POLICY_DENIED']);
  });
});

describe('gates and recovery', () => {
  const LOOP = (body) =>
    `id: a, foreach: [1, 2], parallel: 2, requires_approval: true, steps: [{id: b, call: h, ${body}}]`;

  test.each([
    ['a step', 'id: a, call: h, hitl: true'],
    ['a loop', LOOP(UNDO)],
  ])('a resume opens the rejected gate of %s again', async (_, step) => {
    const saga = (await start(steps(step))).decide('reject', 'a');
    expect([after(saga, 'resume'), saga.gates]).toEqual([[], ['a']]);
  });

  test('an approval carries over a resume for a row that failed cleanly', async () => {
    const saga = (await start(steps('id: a, call: h, hitl: true'), once('a'))).decide('approve', 'a');
    expect(saga.decide('resume').status).toBe('COMPLETED');
  });

  test.each([
    ['was refused after it ran', '', failed('refused')],
    ['would run with other arguments', ', with: {key: {cel: step.idempotency_key}}', failed()],
  ])('an approval lapses for a row that %s', async (_, keys, outcome) => {
    const saga = await start(steps(`id: a, call: h, hitl: true${keys}`), { outcomes: { a: [outcome] } });
    expect(saga.decide('approve', 'a').decide('resume').gates).toEqual(['a']);
  });

  test('an approval that was carried over lapses when the rows before it are undone', async () => {
    const saga = await start(
      PAUSE + steps(`id: a, call: h, ${UNDO}`, `id: b, call: h, needs: [a], hitl: true`, `id: c, call: h, ${UNDO}`),
      {
        outcomes: { b: [failed()], c: [HOLD], 'undo c': [HOLD] },
      },
    );
    saga.decide('approve', 'b').finish('c', failed('refused')).decide('resume').cancel().finish('undo c');
    expect([after(saga, 'resume'), saga.gates]).toEqual([['a', 'c'], ['b']]);
  });

  test("a loop's approval carries over a resume, unless its work was undone", async () => {
    const kept = (await start(PAUSE + steps(LOOP(UNDO)), once('a[1].b'))).decide('approve', 'a');
    expect(after(kept, 'resume')).toEqual(['a[1].b']);
    const undone = (await start(steps(LOOP(UNDO)), once('a[1].b'))).decide('approve', 'a');
    expect([after(undone, 'resume'), undone.gates]).toEqual([[], ['a']]);
  });

  test.each([
    ['a step', 'id: a, call: h, hitl: true'],
    ['a loop', LOOP('name: b')],
  ])('a retry of %s asks again, and a late duplicate of the approval does not count', async (_, step) => {
    const saga = await start(steps(step, 'id: z, call: h'), once('z'));
    const { gate_id } = saga.gate('a');
    expect(after(saga.decide('approve', 'a'), 'retry', 'a')).toEqual([]);
    expect(saga.signal('approve', { row: 'a', actor: 'lee', gate_id })).toContain('is closed');
    expect(saga.signal('approve', { row: 'a', actor: 'lee' })).toContain('must carry the gate_id');
    expect(saga.decide('approve', 'a').status).toBe('COMPLETED');
  });
});

describe('retry', () => {
  const YAML = steps(
    'id: first, foreach: [1], call: h',
    `id: e, foreach: [1, 2], steps: [{id: a, call: h, ${UNDO}}, {id: b, call: h}]`,
    'id: z, call: h',
  );

  test.each([
    ['z', ['z']],
    ['e[1].b', ['e[1].b', 'z']],
    ['e[1]', ['undo e[1].a', 'e[1].a', 'e[1].b', 'z']],
    ['e[0].b', ['undo e[1].a', 'e[0].b', 'e[1].a', 'e[1].b', 'z']],
    ['e', ['undo e[1].a', 'undo e[0].a', 'e[0].a', 'e[0].b', 'e[1].a', 'e[1].b', 'z']],
  ])('of %s undoes what it resets, runs it again, and keeps the earlier loop', async (row, ran) => {
    const saga = await start(PAUSE + YAML, once('z'));
    expect([after(saga, 'retry', row), saga.status]).toEqual([ran, 'COMPLETED']);
    expect(saga.view.steps).toMatchObject({ first: { count: 1 }, e: { count: 2 } });
    expect(saga.rows[0]).toBe('first[0] COMPLETED');
  });

  test('says beforehand what it will undo and repeat', async () => {
    const saga = await start(PAUSE + YAML, once('z'));
    expect(previewRecovery(saga.saga, 'retry', 'e[0].b')).toEqual({
      accepted: true,
      undo: ['e[1].a'],
      undo_count: 1,
      repeat: ['e[0].b', 'e[1].a', 'e[1].b', 'z'],
      repeat_count: 4,
      irreversible: ['e[0].b', 'e[1].b'],
      irreversible_count: 2,
    });
  });

  test.each([
    ['write', ['a']],
    ['look', []],
  ])('warns of a refused result with no undo only if it had an effect: %s', async (handler, irreversible) => {
    const saga = await start(steps(`id: a, call: ${handler}`), {
      outcomes: { a: failed('refused') },
      readOnly: ['look'],
    });
    expect(previewRecovery(saga.saga, 'resume')).toMatchObject({ repeat: ['a'], irreversible });
  });

  test('never builds on undone work, and names the earliest', async () => {
    expect((await start(YAML, once('z'))).attempt('retry', 'z')).toMatch(
      /never builds on undone work; run: retry e\[0\]\.a$/,
    );
  });

  test.each(['nope', 'e[2]', 'e[0].nope', 'z[0]', 'e[-1]'])('of %s is refused, with the valid choices', async (row) => {
    expect((await start(YAML)).attempt('retry', row)).toContain('one of: first, first[0], e, e[0] to e[1], z');
  });

  test('works on a saga that completed', async () => {
    expect(after(await start(YAML), 'retry', 'e[1]')).toEqual(['undo e[1].a', 'e[1].a', 'e[1].b', 'z']);
  });

  test('in a graph resets only what needs the step', async () => {
    const yaml = steps(`id: a, call: h, ${UNDO}`, `id: b, call: h, ${UNDO}`, `id: c, call: h, needs: [a], ${UNDO}`);
    expect(after(await start(yaml), 'retry', 'a')).toEqual(['undo c', 'undo a', 'a', 'c']);
  });

  test("in a graph does not repeat another branch's finished effect unasked", async () => {
    const saga = await start(steps(`id: a, call: h, ${UNDO}`, 'id: mail, call: h, needs: [a]', 'id: b, call: h'), {
      outcomes: { b: [HOLD] },
    });
    expect(saga.finish('b', failed()).attempt('retry', 'b')).toMatch(/repeat mail.*run: retry a$/);
    expect(after(saga, 'retry', 'a')).toEqual(['a', 'b', 'mail']);
  });

  test('finishes the undo of what it reset before the saga pauses again', async () => {
    const saga = await start(`${PAUSE}budget: {max_wall_sec: 10}\n${YAML}`, { outcomes: { 'undo e[1].a': HOLD } });
    saga.decide('retry', 'e').wait(10).finish('undo e[1].a');
    expect([saga.status, saga.ran.at(-1), saga.state.remaining_undo]).toEqual([
      'PAUSED BUDGET_EXCEEDED',
      'undo e[0].a',
      [],
    ]);
  });
});
