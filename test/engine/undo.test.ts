import { completed, CRASH, exited, failed, HOLD, start, steps, timedOut, UNDO } from './driver';

const KNOWN = 'compensation: {call: u, with: {known: {from: $._compensation}, id: {from: $.steps.a.output.data.id}}}';
const undoOf = (saga) => saga.tasks.findLast(({ undo }) => undo)?.job.arguments;

describe('a row is undone when it took effect, or may have', () => {
  const known = (dirty_failure, has_forward_output, id = null) => ({
    known: { dirty_failure, has_forward_output },
    id,
  });
  const late = { output: { id: 7 } };

  test.each([
    ['completed', [completed({ id: 7 })], known(false, true, 7)],
    ['timed out', [timedOut(), timedOut()], known(true, false)],
    ['timed out, and then returned', [timedOut(late), failed()], known(true, true, 7)],
    ['was refused after it ran', [failed('refused', 'OUTPUT_INVALID', late)], known(true, true, 7)],
    ['timed out, and then reported a failure', [timedOut(), failed()], known(true, false)],
    ['crashed, and then reported failures', [CRASH, failed(), failed()], known(true, false)],
    ['reported a failure, and then completed', [failed(), completed({ id: 7 })], known(false, true, 7)],
    ['reported a failure on every attempt', [failed(), failed()], undefined],
  ])('one that %s', async (_, a, undo) => {
    const saga = await start(
      steps(`id: a, call: h, retry: {max_attempts: 2, backoff_sec: 0}, ${KNOWN}`, 'id: z, call: h, with: {fail: true}'),
      { outcomes: { a } },
    );
    expect(saga.ran.filter((name) => name === 'a')).toHaveLength(a.length);
    expect(undoOf(saga)).toEqual(undo);
    expect(saga.state.status).toBe(undo ? 'COMPENSATED' : 'FAILED');
  });

  test('one that was skipped or never reached is not', async () => {
    const saga = await start(
      steps(
        `id: a, call: h, when: {cel: "false"}, ${UNDO}`,
        'id: b, call: h, with: {fail: true}',
        `id: c, call: h, ${UNDO}`,
      ),
    );
    expect([saga.status, saga.rows]).toEqual(['FAILED STEP_FAILED', ['a SKIPPED', 'b FAILED', 'c SKIPPED']]);
  });

  test("an undo never takes a failed attempt's output for that of the attempt that timed out", async () => {
    const saga = await start(
      steps(
        'id: a, run: x, retry: {max_attempts: 2, backoff_sec: 0}, compensation: {call: u, with: {k: {from: $._compensation}}}',
      ),
      { outcomes: { a: [exited(1), timedOut()] } },
    );
    expect(undoOf(saga)).toEqual({ k: { dirty_failure: true, has_forward_output: false } });
  });

  test("a pass with no output does not lend its undo the previous pass's", async () => {
    const saga = await start(
      steps(`id: a, call: h, until: {cel: "steps.a.facts.id == 9"}, max_iterations: 3, ${KNOWN}`),
      {
        outcomes: { 'a[0]': completed({ id: 1 }), 'a[1]': timedOut() },
      },
    );
    expect(saga.tasks.slice(2).map(({ job }) => job.arguments.id)).toEqual([null, 1]);
  });

  test('an undo sees the context that its row saw', async () => {
    const body = `[{id: a, call: h, with: {n: {cel: index}}}, {id: b, call: h, compensation: {call: u, with: {text: "{{ .Steps.a.n }}"}}}]`;
    const saga = await start(steps(`id: l, until: {cel: "false"}, max_iterations: 3, steps: ${body}`));
    expect(saga.texts).toEqual(['2', '1', '0']);
  });
});

describe('attempts', () => {
  test('a step that throws runs once, unless it says retry', async () => {
    expect((await start(steps('id: a, call: h, with: {fail: true}'))).ran).toEqual(['a']);
  });

  test('back-off doubles, and the key stays', async () => {
    const saga = await start(steps('id: a, call: h, with: {fail: true}, retry: {max_attempts: 3, backoff_sec: 10}'));
    expect([9, 1, 19, 1].map((seconds) => saga.wait(seconds).ran.length)).toEqual([1, 2, 2, 3]);
    expect(saga.tasks.map(({ attempt, key }) => [attempt, key])).toEqual([1, 2, 3].map((n) => [n, 'trace-0']));
    expect(saga.row('a')).toMatchObject({ status: 'FAILED', attempts: 3 });
  });

  test('keys differ between rows, and between a row and its undo', async () => {
    const saga = await start(steps(`id: a, call: h, until: {cel: "false"}, max_iterations: 2, ${UNDO}`));
    expect(new Set(saga.tasks.map(({ key }) => key)).size).toBe(4);
  });

  test('no attempt follows once the saga has failed elsewhere', async () => {
    const saga = await start(steps('id: e, foreach: [0, 1], parallel: 2, call: h, retry: {max_attempts: 9}'), {
      outcomes: { 'e[0]': failed(), 'e[1]': failed('refused') },
    });
    expect([saga.wait(60).ran, saga.rows]).toEqual([
      ['e[0]', 'e[1]'],
      ['e[0] FAILED', 'e[1] FAILED'],
    ]);
  });

  test('a crash runs the step again under its key, and uses none of its retries', async () => {
    const saga = await start(steps('id: a, call: h'), { outcomes: { a: [CRASH, CRASH] } });
    expect([saga.status, saga.tasks.map(({ key }) => key)]).toEqual(['COMPLETED', Array(3).fill('trace-0')]);
  });

  test('a step runs again after at most 10 crashes, and after any number of shutdowns', async () => {
    const yaml = steps(`id: a, call: h, ${UNDO}`);
    const crashing = await start(yaml, { outcomes: { a: CRASH } });
    expect([crashing.status, crashing.ran]).toEqual(['COMPENSATED STEP_FAILED', [...Array(11).fill('a'), 'undo a']]);
    const deploying = await start(yaml, { outcomes: { a: Array(30).fill({ kind: 'lost', cause: 'shutdown' }) } });
    expect(deploying.status).toBe('COMPLETED');
  });

  test.each(['call: h, on_crash: fail', 'activity: h'])('a step with %s is undone after a crash', async (keys) => {
    const saga = await start(steps(`id: a, ${keys}, ${UNDO}`), { outcomes: { a: [CRASH] } });
    expect(saga.ran).toEqual(['a', 'undo a']);
  });

  test('a task waits for a worker that has its handler, until its time-out', async () => {
    const lacking = { kind: 'unstarted', lacking: 'the handler "h"' };
    const yaml = steps(`id: a, call: h, timeout_seconds: 10, ${UNDO}`);
    const found = (await start(yaml, { outcomes: { a: [lacking, lacking] } })).wait(4);
    expect(found.row('a')).toMatchObject({ status: 'COMPLETED', attempts: 1, error: null });
    const never = (await start(yaml, { outcomes: { a: lacking } })).wait(10);
    expect([never.status, never.state.error.message]).toEqual([
      'FAILED STEP_FAILED',
      'a: no worker has the handler "h"',
    ]);
  });

  test('an outcome counts once, and only for the task that is out', async () => {
    const saga = await start(steps('id: a, call: h'), { outcomes: { a: HOLD } });
    const { ticket } = saga.command('a');
    saga.finish('a', CRASH).play({ type: 'outcome', seq: 0, ticket, outcome: completed() });
    expect(saga.rows).toEqual(['a RUNNING']);
  });
});

describe('cancel', () => {
  const yaml = steps(`id: a, call: h, ${UNDO}`, `id: b, call: h, ${UNDO}`, 'id: c, call: h');

  test.each([
    ['lands late', completed(), ['undo b', 'undo a']],
    ['is stopped mid-flight', failed('unknown', 'CANCELLED'), ['undo b', 'undo a']],
    ['is lost', CRASH, ['undo b', 'undo a']],
    ['was never sent', { kind: 'unstarted' }, ['undo a']],
  ])('waits for a running step that %s', async (_, outcome, undone) => {
    const saga = (await start(yaml, { outcomes: { b: HOLD } })).cancel();
    expect([saga.status, saga.ran, saga.withdrawals]).toEqual(['COMPENSATING CANCELLED', ['a', 'b'], [true]]);
    expect([saga.finish('b', outcome).status, saga.ran.slice(2)]).toEqual(['COMPENSATED CANCELLED', undone]);
  });

  test('does not stop an undo', async () => {
    const saga = await start(yaml, { outcomes: { c: failed(), 'undo b': HOLD } });
    expect(saga.cancel().finish('undo b').status).toBe('COMPENSATED STEP_FAILED');
    expect([saga.ran.at(-1), saga.withdrawals]).toEqual(['undo a', [false]]);
  });
});

describe('an undo that fails', () => {
  const stuck = async (outcomes = {}) => {
    const yaml = steps(`id: a, call: h, ${UNDO}`, `id: b, call: h, ${UNDO}`, 'id: c, call: h, with: {fail: true}');
    return (await start(yaml, { outcomes: { 'undo b': Array(5).fill(failed()), ...outcomes } })).wait(15);
  };

  test('is tried 5 times, and then holds the saga open, naming what remains', async () => {
    const saga = (await stuck()).wait(1e6).cancel();
    expect(saga.ran.slice(3)).toEqual(Array(5).fill('undo b'));
    expect(saga.state).toMatchObject({
      status: 'COMPENSATION_FAILED',
      ended_at: null,
      stuck: [{ row: 'b', cause: 'its undo failed: no' }],
      remaining_undo: ['b', 'a'],
      remaining_undo_count: 2,
    });
    expect(saga.notices).toMatchObject([{ event: 'undo_failed', stuck: { row: 'b' } }]);
  });

  test('runs again on retry, under the same key, and the rest follow', async () => {
    const saga = (await stuck()).decide('retry', 'b');
    expect([saga.status, saga.ran.slice(8)]).toEqual(['COMPENSATED STEP_FAILED', ['undo b', 'undo a']]);
    expect(saga.tasks[8].key).toBe(saga.tasks[3].key);
    expect(saga.row('b')).toMatchObject({
      undo: { status: 'COMPLETED', attempts: 6, error: null },
      decisions: [{ kind: 'retry' }],
    });
  });

  test('is skipped only with a reason, which stays on record', async () => {
    const saga = await stuck();
    expect(saga.attempt('skip_undo', 'b')).toBe('skip_undo needs reason');
    expect(saga.decide('skip_undo', 'b', { reason: 'refunded by hand' }).ran.slice(8)).toEqual(['undo a']);
    expect(saga.row('b')).toMatchObject({
      status: 'COMPLETED',
      undo: { status: 'SKIPPED' },
      decisions: [{ kind: 'skip_undo', actor: 'lee', reason: 'refunded by hand' }],
    });
  });

  test.each([
    ['resume', undefined],
    ['retry', 'a'],
    ['skip_undo', 'a'],
  ])('cannot be got round by %s %s', async (name, row) => {
    expect((await stuck()).attempt(name, row, { reason: 'r' })).toBe('the saga waits for retry or skip-undo of: b');
  });

  test('by a non-zero exit has failed, whatever its step tolerates', async () => {
    const saga = await start(
      steps(
        'id: a, run: x, continue-on-error: true, compensation: {run: y, retry: {max_attempts: 1}}',
        'id: z, call: h, with: {fail: true}',
      ),
      { outcomes: { 'undo a': exited(1) } },
    );
    expect(saga.state.stuck).toEqual([{ row: 'a', cause: 'its undo failed: the script exited with 1' }]);
  });

  test('for want of an argument is never passed over in silence', async () => {
    const saga = await start(steps('id: a, call: h, compensation: {call: u, with: {id: {cel: steps.a.facts.id}}}'), {
      outcomes: { a: timedOut() },
    });
    expect([saga.state.status, saga.ran]).toEqual(['COMPENSATION_FAILED', ['a']]);
    expect(saga.attempt('retry', 'a')).toMatch(/with\.id.*undo it by hand, then skip-undo/s);
    expect(saga.decide('skip_undo', 'a', { reason: 'nothing was made' }).state.ended_at).not.toBeNull();
  });
});

describe('work that ignores its stop signal', () => {
  const overdue = async (keys = '') =>
    (
      await start(steps(`id: a, call: h, ${UNDO}`, `id: b, call: h, ${keys}${UNDO}`), { outcomes: { b: [HOLD] } })
    ).overdue('b');

  test('holds every undo back until it ends', async () => {
    const saga = (await overdue()).wait(1e6);
    expect([saga.status, saga.ran]).toEqual(['COMPENSATION_FAILED STEP_TIMED_OUT', ['a', 'b']]);
    expect(saga.state.stuck).toEqual([{ row: 'b', cause: 'its work was told to stop, and is still running' }]);
    expect(saga.finish('b', timedOut()).ran.slice(2)).toEqual(['undo b', 'undo a']);
    expect(saga.status).toBe('COMPENSATED STEP_TIMED_OUT');
  });

  test('holds its own next attempt back too', async () => {
    const saga = (await overdue('retry: {max_attempts: 2}, ')).wait(1e6);
    expect([saga.status, saga.ran]).toEqual(['COMPENSATION_FAILED', ['a', 'b']]);
    expect(saga.finish('b', timedOut()).wait(1).status).toBe('COMPLETED');
  });

  test.each([
    ['retry', ['undo b', 'undo a']],
    ['skip_undo', ['undo a']],
  ])('is given up on by %s', async (name, undone) => {
    const saga = (await overdue()).decide(name, 'b', { reason: 'killed it' });
    expect([saga.status, saga.ran.slice(2), saga.running]).toEqual(['COMPENSATED STEP_TIMED_OUT', undone, []]);
  });

  test('holds the saga as well when it is an undo', async () => {
    const saga = await start(steps(`id: a, call: h, ${UNDO}`), { outcomes: { a: timedOut(), 'undo a': [HOLD] } });
    expect(saga.overdue('undo a').state.stuck).toEqual([
      { row: 'a', cause: 'its undo was told to stop, and is still running' },
    ]);
    expect([saga.decide('retry', 'a').status, saga.running]).toEqual(['COMPENSATED STEP_TIMED_OUT', []]);
  });
});
