import { completed, exited, failed, HOLD, start, steps, UNDO } from './driver';

describe('a step', () => {
  test('gets its with values in every spelling, or {} without any', async () => {
    const values = `{a: {from: $.input.n}, b: {from: $.input.none}, c: {cel: "input.n + 1"}, d: {value: ["{{ x }}"]}, e: "{{ .Input.n }}", f: 7}`;
    const saga = await start(steps(`id: a, call: h, with: ${values}`, 'id: b, call: h'), { input: { n: 1 } });
    expect(saga.tasks.map(({ job }) => job.arguments)).toEqual([
      { a: 1, b: null, c: 2, d: ['{{ x }}'], e: '1', f: 7 },
      {},
    ]);
  });

  test('sees the saga, itself and its key', async () => {
    const saga = await start(
      `namespace: shop\n${steps('id: a, name: Pay, call: h, with: {saga: {from: $.saga}, step: {from: $.step}}')}`,
    );
    expect(saga.row('a').output).toEqual({
      saga: { id: 'saga', trace_id: 'trace', namespace: 'shop', status: 'RUNNING' },
      step: { id: 'a', name: 'Pay', kind: 'commit', idempotency_key: saga.tasks[0].key },
    });
  });

  test('is sent with its queue, time-out, schema and settings', async () => {
    const keys = 'task_queue: q, timeout_sec: 5, output_schema: {type: object}, env: {A: "{{ .RunID }}"}, workdir: sub';
    const saga = await start(steps(`id: a, run: x, ${keys}`), { outcomes: { a: HOLD } });
    expect(saga.command('a')).toMatchObject({
      taskQueue: 'q',
      task: { timeoutMs: 5000, outputSchema: { type: 'object' }, env: { A: ['saga'] }, workdir: 'sub' },
    });
  });

  test("has its output's fields as facts, unless it maps them", async () => {
    const saga = await start(
      steps(
        'id: a, call: h, with: {n: 1}',
        'id: b, call: h, with: {deep: {value: {n: 2}}}, facts: {m: $.deep.n}',
        'id: z, call: h, with: {a: {from: $.steps.a.facts}, b: {from: $.steps.b.facts}, text: "{{ .Steps.b.deep.n }}"}',
      ),
    );
    expect(saga.row('z').output).toEqual({ a: { n: 1 }, b: { m: 2 }, text: '2' });
  });

  test('is skipped when a guard does not hold, and is then absent', async () => {
    const saga = await start(
      steps(
        'id: a, call: h, with: {n: 1, nothing: null}',
        'id: strict, call: h, when: [{path: a.n, equals: "1"}]',
        'id: there, call: h, when: [{path: a.nothing, exists: true}, {path: strict.n, exists: false}]',
      ),
    );
    expect(saga.rows).toEqual(['a COMPLETED', 'strict SKIPPED', 'there COMPLETED']);
  });

  test.each([
    ['when: {cel: "input.none == 1"}', 'WHEN_EVALUATION_FAILED'],
    ['when: {cel: "input.secret"}', 'WHEN_EVALUATION_FAILED'],
    ['with: {n: {cel: "input.none"}}', 'EVALUATION_FAILED'],
    ['with: {n: 101}, policy: {cel: "arguments.n <= 100"}', 'POLICY_DENIED'],
    ['policy: {cel: "input.none"}', 'POLICY_DENIED'],
    ['hitl: true, policy: {cel: "false"}', 'POLICY_DENIED'],
  ])('with %s fails before it runs, and its message holds no context', async (keys, code) => {
    const saga = await start(steps(`id: a, call: h, ${UNDO}`, `id: b, call: h, ${keys}, ${UNDO}`), {
      input: { secret: 'hunter2' },
    });
    expect([saga.status, saga.ran]).toEqual([`COMPENSATED ${code}`, ['a', 'undo a']]);
    expect(saga.state.error.message).not.toContain('hunter2');
  });

  test('shows a policy its phase, tool and arguments', async () => {
    const policy = `phase == 'before_commit' && tool.name == 'pay' && arguments.n == input.n && step.id == 'a'`;
    const saga = await start(steps(`id: a, call: pay, with: {n: 1}, policy: {cel: "${policy}"}`), { input: { n: 1 } });
    expect(saga.status).toBe('COMPLETED');
  });

  test('goes on after a non-zero exit under continue-on-error', async () => {
    const saga = await start(
      steps('id: a, run: x, continue-on-error: true', 'id: b, call: h, with: {text: "{{ .Steps.a.exitCode }}"}'),
      { outcomes: { a: exited(4) } },
    );
    expect([saga.status, saga.texts]).toEqual(['COMPLETED', ['4']]);
  });

  test('does not fail because a handler returns ok: false', async () => {
    expect((await start(steps('id: a, call: h, with: {ok: false}'))).status).toBe('COMPLETED');
  });

  test('that sleeps sends no task, and a cancel ends it at once', async () => {
    const yaml = steps('id: nap, sleep_seconds: 3600', 'id: z, call: h');
    const saga = await start(yaml);
    expect(saga.wait(3599).ran).toEqual([]);
    expect([saga.wait(1).status, saga.ran]).toEqual(['COMPLETED', ['z']]);
    expect((await start(yaml)).cancel().status).toBe('FAILED CANCELLED');
  });
});

describe("a step's gates", () => {
  test('fail it after it ran, so that it is undone', async () => {
    const gates = 'gates: [{field: exitCode, equals: 2, action: fail, message: "said {{ .Output.stdout }}"}]';
    const saga = await start(steps(`id: a, run: x, ${gates}, ${UNDO}`), { outcomes: { a: exited(2, 'no') } });
    expect(saga.state.error).toEqual({ code: 'GATE_FAILED', message: 'a: said no' });
    expect(saga.ran).toEqual(['a', 'undo a']);
  });

  test('skip forward, over steps and loops, and make a matching exit a result', async () => {
    const yaml = steps(
      'id: a, run: x, gates: [{field: exitCode, equals: 2, action: skip_to, skip_to: z}]',
      'id: b, call: h, hitl: true',
      'id: e, foreach: [1], call: h',
      'id: z, call: h',
    );
    const saga = await start(yaml, { outcomes: { a: exited(2) } });
    expect(saga.rows).toEqual(['a COMPLETED', 'b SKIPPED', 'z COMPLETED']);
    expect(saga.state.loops.e.status).toBe('skipped');
    expect((await start(yaml, { outcomes: { a: exited(3) } })).status).toBe('FAILED STEP_FAILED');
  });
});

describe('a graph', () => {
  test('starts a step when its needs have finished or been skipped, and mints it then', async () => {
    const saga = await start(
      steps(
        'id: z, call: h, needs: [b], consumes: [x]',
        'id: a, call: h, produces: [x]',
        'id: b, call: h, when: {cel: "false"}',
        'id: c, call: h, needs: [b]',
      ),
      { outcomes: { a: HOLD } },
    );
    expect(saga.rows).toEqual(['a RUNNING', 'b SKIPPED', 'c COMPLETED']);
    expect(saga.finish('a').rows.at(-1)).toBe('z COMPLETED');
  });

  test.each([
    ['', 4],
    ['max_parallel: 2\n', 2],
  ])('with %j runs %i at a time', async (head, width) => {
    const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
    const saga = await start(
      head + steps('id: root, call: h', ...ids.map((id) => `id: ${id}, call: h, needs: [root]`)),
      {
        outcomes: Object.fromEntries(ids.map((id) => [id, HOLD])),
      },
    );
    expect(saga.running).toEqual(ids.slice(0, width));
    expect(saga.finish('a').running).toEqual(ids.slice(1, width + 1));
  });

  test('undoes by forward_seq, not by the order of finishing', async () => {
    const saga = await start(
      steps(
        `id: a, call: h, ${UNDO}`,
        `id: b, call: h, ${UNDO}`,
        'id: c, call: h, needs: [b]',
        `id: z, call: h, needs: [a], ${UNDO}`,
      ),
      { outcomes: { a: HOLD, c: failed() } },
    );
    expect(saga.finish('a', completed()).ran).toEqual(['a', 'b', 'c', 'undo b', 'undo a']);
  });
});
