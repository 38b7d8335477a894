import { startProblem } from '../../src/engine';
import { completed, exited, failed, HOLD, planOf, START, start, steps, UNDO } from './driver';

describe('where a gate stands', () => {
  test.each([
    ['a step that repeats itself asks for each iteration', 'requires_approval: true, call: h', ['e[0]', 'e[1]']],
    ['a loop with a body asks once', 'requires_approval: true, steps: [{id: a, call: h}]', ['e']],
    ['a body step asks in every iteration', 'steps: [{id: a, call: h, hitl: true}]', ['e[0].a', 'e[1].a']],
  ])('%s', async (_, keys, asked) => {
    const saga = await start(steps(`id: e, foreach: [x, y], ${keys}`));
    for (const [done, row] of asked.entries()) {
      expect([saga.status, saga.gates, saga.ran.length]).toEqual(['AWAITING_HUMAN', [row], done]);
      saga.decide('approve', row);
    }
    expect([saga.status, saga.ran.length]).toEqual(['COMPLETED', 2]);
  });

  test('a skipped step asks nobody', async () => {
    const saga = await start(steps('id: a, call: h, hitl: true, when: {cel: "false"}'));
    expect([saga.status, saga.notices.map(({ event }) => event)]).toEqual(['COMPLETED', ['ended']]);
  });

  test('it shows what will run, and that runs even if the context moves on', async () => {
    const saga = await start(
      steps(
        'id: l, foreach: [1], call: h',
        'id: a, call: h, needs: [], hitl: true, with: {text: {cel: loops.l.status}}',
      ),
      { outcomes: { 'l[0]': HOLD } },
    );
    expect(saga.gate('a').arguments).toEqual({ text: 'running' });
    expect(saga.finish('l[0]').decide('approve', 'a').texts).toEqual(['running']);
  });

  test("it shows a script with its values and settings, and a loop's items", async () => {
    const script = await start(
      steps('id: a, hitl: true, run: "rm {{ .Input.f }}", env: {T: "x${TOKEN}"}, workdir: w'),
      {
        input: { f: 'a b' },
      },
    );
    expect(script.gate('a')).toMatchObject({ script: "rm 'a b'", env: { T: 'x${TOKEN}' }, workdir: 'w' });
    const loop = await start(steps('id: e, foreach: [x, y], requires_approval: true, steps: [{id: a, call: h}]'));
    expect(loop.gate('e').arguments).toEqual({ items: ['x', 'y'] });
  });
});

describe('a decision', () => {
  const gated = (keys = '', options = {}) =>
    start(
      steps(`id: a, call: h, ${UNDO}`, `id: b, call: h, hitl: true, ${keys}${UNDO}`, 'id: c, call: h, hitl: true'),
      options,
    );

  test('records who, when and why', async () => {
    const saga = (await gated()).wait(60).decide('approve', 'b', { reason: 'checked' });
    expect(saga.row('b').decisions).toMatchObject([
      { kind: 'approve', actor: 'lee', reason: 'checked', at: new Date(START + 60_000).toISOString() },
    ]);
  });

  test('to reject undoes what came before, and not the step that never ran', async () => {
    const saga = (await gated()).decide('reject', 'b', { reason: 'too much' });
    expect(saga.state.error).toEqual({ code: 'REJECTED', message: 'b: rejected by lee: too much' });
    expect(saga.rows).toEqual(['a COMPENSATED', 'b FAILED', 'c SKIPPED']);
  });

  test.each([
    [null, 'must be an object'],
    [7, 'must be an object'],
    [['b'], 'must be an object'],
    [{}, 'needs actor'],
    [{ row: 'b', actor: '  ' }, 'needs actor'],
    [{ row: 'b', actor: 7 }, 'actor must be a string'],
    [{ row: 'b', actor: 'x'.repeat(201) }, 'longer than 200'],
    [{ row: 'b', actor: 'lee', roles: 'admin' }, 'roles must be a list'],
    [{ row: 'b', actor: 'lee', gate_id: 'other' }, 'gate other is closed'],
    [{ row: 'b', actor: 'lee', output: { n: 1 } }, 'only a review can edit'],
    [{ row: 'constructor', actor: 'lee' }, 'no gate is open at "constructor"; open: b'],
  ])('%j changes nothing, and is listed as refused', async (payload, cause) => {
    const saga = await gated();
    const before = saga.view;
    expect(saga.signal('approve', payload)).toContain(cause);
    expect({ ...saga.view, refused: [], revision: before.revision }).toEqual(before);
  });

  test('of the wrong kind is refused', async () => {
    expect((await gated()).attempt('answer', 'b', { text: 'yes' })).toBe(
      'the gate at b takes approve or reject, not answer',
    );
  });

  test('is never saved for a gate that opens later', async () => {
    const saga = await gated();
    expect(saga.attempt('approve', 'c')).toContain('no gate is open');
    expect(saga.decide('approve', 'b').gates).toEqual(['c']);
  });

  test('wins alone when two arrive at once', async () => {
    const saga = await gated();
    const { gate_id } = saga.gate('b');
    const causes = ['lee', 'sam'].map((actor) => saga.signal('approve', { row: 'b', actor, gate_id }));
    expect([causes, saga.ran]).toEqual([
      [undefined, expect.stringContaining('no gate is open')],
      ['a', 'b'],
    ]);
  });

  test('sent twice with one request_id counts once, and is not refused', async () => {
    const saga = await gated();
    for (let sent = 0; sent < 2; sent++) saga.signal('approve', { row: 'b', actor: 'lee', request_id: 'r' });
    expect([saga.state.refused, saga.row('b').decisions.length]).toEqual([[], 1]);
  });

  test('is taken only from a listed name or role, whatever its case and spaces', async () => {
    const listed = 'approvers: [Dana, "role:Finance"], ';
    const saga = await gated(listed);
    for (const by of [{ actor: 'sam' }, { actor: 'role:finance' }, { actor: 'finance' }, { roles: ['dana'] }]) {
      for (const name of ['approve', 'reject'])
        expect(saga.attempt(name, 'b', by)).toContain('those who may: Dana, role:Finance');
    }
    expect(saga.attempt('approve', 'b', { actor: ' dANA ' })).toBeUndefined();
    expect((await gated(listed)).attempt('approve', 'b', { roles: [' FINANCE'] })).toBeUndefined();
  });

  test('is not taken from whoever started the saga, on any iteration', async () => {
    const yaml = steps('id: e, foreach: [1, 2], call: h, requires_approval: true, prevent_self_approval: true');
    const saga = await start(yaml, { startedBy: 'Dana ' });
    for (const row of ['e[0]', 'e[1]']) {
      expect(saga.attempt('approve', row, { actor: 'dana' })).toContain('prevents self-approval');
      saga.decide('approve', row);
    }
    const plan = await planOf(yaml);
    expect([null, ' ', 'dana'].map((by) => startProblem(plan, by) !== undefined)).toEqual([true, true, false]);
  });

  test('counts toward min_approvals once for each person', async () => {
    const saga = (await gated('min_approvals: 2, ')).decide('approve', 'b');
    expect(saga.attempt('approve', 'b', { actor: 'LEE' })).toContain('needs 2 different people');
    expect([saga.ran, saga.gate('b').approvals]).toEqual([['a'], ['lee']]);
    expect(saga.decide('approve', 'b', { actor: 'sam' }).ran).toEqual(['a', 'b']);
  });

  test('comes too late once the gate has expired, even before the timer is heard', async () => {
    const saga = (await gated('approval_timeout_seconds: 60, ')).wait(59);
    expect(saga.gate('b').expires_at).toBe(new Date(START + 60_000).toISOString());
    saga.now += 1000;
    expect(saga.attempt('approve', 'b')).toContain('no gate is open');
    expect([saga.status, saga.ran]).toEqual(['COMPENSATED APPROVAL_EXPIRED', ['a', 'undo a']]);
  });

  test('in time ends the wait for good', async () => {
    expect((await gated('approval_timeout_seconds: 60, ')).decide('approve', 'b').wait(600).status).toBe(
      'AWAITING_HUMAN',
    );
  });

  test('that is refused joins a list of the latest 100', async () => {
    const saga = await gated();
    for (let sent = 0; sent < 150; sent++) saga.attempt('approve', `r${sent}`);
    expect([saga.state.refused.length, saga.state.refused[0].row]).toEqual([100, 'r50']);
  });
});

describe('gates side by side', () => {
  const three = () => start(steps(`id: e, foreach: [a, b, c], parallel: 3, call: h, hitl: true, ${UNDO}`));

  test('each is announced, and an approval opens only its own', async () => {
    const saga = await three();
    expect(saga.notices.map(({ event, gate }) => `${event} ${gate.row}`)).toEqual(
      [0, 1, 2].map((n) => `gate_opened e[${n}]`),
    );
    expect(saga.attempt('approve', 'e[1]', { gate_id: saga.gate('e[0]').gate_id })).toContain('is closed');
    expect([saga.decide('approve', 'e[1]').ran, saga.gates]).toEqual([['e[1]'], ['e[0]', 'e[2]']]);
  });

  test('a rejection closes the others, and undoes the one that ran', async () => {
    const saga = (await three()).decide('approve', 'e[1]').decide('reject', 'e[2]');
    expect([saga.gates, saga.rows]).toEqual([[], ['e[0] SKIPPED', 'e[1] COMPENSATED', 'e[2] FAILED']]);
  });
});

describe('needs_input', () => {
  const ASKS = 'gates: [{field: text, equals: "", action: needs_input, message: "Which one for {{ .Index }}?"}]';
  const asking = (keys = '', options = {}) =>
    start(steps(`id: e, foreach: [1, 2], call: h, with: {text: "{{ .Answer }}"}, ${ASKS}, ${keys}${UNDO}`), options);

  test('undoes the row, and runs a new one with the answer, which serves that iteration alone', async () => {
    const saga = await asking();
    expect(saga.gate('e[0]')).toMatchObject({ kind: 'input', message: 'Which one for 0?' });
    saga.decide('answer', 'e[0]', { text: 'red' }).decide('answer', 'e[1]', { text: 'blue' });
    expect(saga.ran).toEqual(['e[0]', 'undo e[0]', 'e[0]', 'e[1]', 'undo e[1]', 'e[1]']);
    expect(saga.view.steps.e.iterations).toEqual([{ text: 'red' }, { text: 'blue' }]);
    expect(saga.rows.slice(0, 2)).toEqual(['e[0] COMPENSATED superseded', 'e[0] COMPLETED']);
  });

  test('clears the approval, since the new row has other arguments', async () => {
    const saga = (await asking('hitl: true, ')).decide('approve', 'e[0]').decide('answer', 'e[0]', { text: 'red' });
    expect(saga.gate('e[0]')).toMatchObject({ kind: 'approval', arguments: { text: 'red' } });
    expect(saga.signal('approve', { row: 'e[0]', actor: 'lee' })).toContain('must carry the gate_id');
  });

  test('does not run the new row until the undo has succeeded', async () => {
    const saga = await asking('', { outcomes: { 'undo e[0]': Array(5).fill(failed()) } });
    saga.decide('answer', 'e[0]', { text: 'red' }).wait(1000);
    expect(saga.state).toMatchObject({ status: 'COMPENSATION_FAILED', remaining_undo: ['e[0]'] });
    expect(saga.texts).toEqual(['']);
    expect(saga.decide('retry', 'e[0]').texts).toEqual(['', 'red', '']);
  });

  test('takes an answer only from an approver', async () => {
    expect((await asking('approvers: [dana], ')).attempt('answer', 'e[0]', { text: 'red' })).toContain(
      'may not decide',
    );
  });

  test('holds an answer until enough people have approved it, and a new answer starts the count again', async () => {
    const saga = (await asking('min_approvals: 2, ')).decide('answer', 'e[0]', { text: 'red' });
    expect(saga.attempt('approve', 'e[0]')).toContain('has approved already');
    saga.decide('answer', 'e[0]', { actor: 'sam', text: 'blue' });
    expect(saga.gate('e[0]')).toMatchObject({ answer: 'blue', approvals: ['sam'] });
    expect(saga.decide('approve', 'e[0]').texts).toEqual(['', 'blue', '']);
  });

  test('undoes the row that ran when it is rejected', async () => {
    expect((await asking()).decide('reject', 'e[0]').ran).toEqual(['e[0]', 'undo e[0]']);
  });

  test('numbers the steps after it above the row that they read', async () => {
    const saga = await start(
      steps(
        'id: a, run: x, gates: [{field: exitCode, equals: 3, action: needs_input}]',
        'id: b, call: h',
        'id: l, call: h, until: {cel: "true"}, max_iterations: 1',
      ),
      { outcomes: { a: [exited(3), completed({ ok: true })] } },
    );
    expect(saga.decide('answer', 'a', { text: 'go' }).rows).toEqual([
      'a COMPLETED superseded',
      'b SKIPPED superseded',
      'l[0] SKIPPED superseded',
      'a COMPLETED',
      'b COMPLETED',
      'l[0] COMPLETED',
    ]);
  });
});
