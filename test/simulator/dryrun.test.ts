import { formatProblems, parseBlueprint } from '../../src/blueprint';
import { dryRun } from '../../src/simulator/dryrun';
import { simulate } from '../../src/testing';

async function dry(yaml, options = {}) {
  const { plan, problems } = await parseBlueprint(yaml);
  if (!plan) throw new Error(formatProblems(problems));
  const report = await dryRun(plan, options);
  return { ...report, row: (id) => report.rows.findLast((row) => row.id === id) };
}

const REPAIR = `
steps:
  - { id: baseline, run: make test, continue-on-error: true }
  - id: repair
    when: [{ path: baseline.ok, equals: false }]
    until: [{ path: check.ok, equals: true }]
    max_iterations: 3
    steps:
      - id: fix
        prompt: "{{ .Index }}: {{ with .Steps.check }}{{ .stdout }}{{ else }}{{ .Steps.baseline.stdout }}{{ end }}"
        tools: [read, edit]
        max_turns: 10
      - { id: check, run: make test }
`;

describe('what is not known is a labelled placeholder', () => {
  test('in every template, as each iteration renders it', async () => {
    const { row, loops, ok } = await dry(REPAIR);
    expect(row('repair[0].fix').prompt).toBe('0: ‹baseline.stdout›');
    expect(row('repair[2].fix').prompt).toBe('2: ‹repair[1].check.stdout›');
    expect([ok, loops]).toMatchObject([true, [{ mode: 'until', iterations: 3, supposed: true }]]);
  });

  test('shaped by a schema, however it recurs', async () => {
    const { row } = await dry(`
steps:
  - id: scan
    call: scan
    output_schema:
      $defs: { node: { properties: { name: { type: string }, left: { $ref: '#/$defs/node' }, right: { $ref: '#/$defs/node' } } } }
      properties: { tags: { type: array, items: { properties: { k: {} } } }, tree: { $ref: '#/$defs/node' } }
  - id: use
    call: use
    with:
      tags: { from: $.steps.scan.output.data.tags }
      deep: "{{ .Steps.scan.tree.left.left.left.left.left.left.name }}"
      each: "{{ range .Steps.scan.tags }}<{{ .k }}>{{ end }}"`);
    expect(row('use').resolved_arguments).toEqual({
      tags: [{ k: '‹scan.tags[0].k›' }],
      deep: '‹scan.tree.left.left.left.left.left.left.name›',
      each: '<‹scan.tags[0].k›>',
    });
  });

  test('of a bounded size, however wide the schema and long the loop', async () => {
    const properties = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`f${at}`, {}]));
    const each = { id: 'each', foreach: Array(999).fill(0), call: 'a', output_schema: { properties } };
    const undo = { call: 'b', with: { id: { from: '$.output.f499' } } };
    const { row } = await dry(JSON.stringify({ steps: [{ ...each, compensation: undo }] }));
    expect(Object.keys(row('each[0]').output)).toHaveLength(201);
    expect(row('each[998]').output).toEqual({ f499: '‹each[998].f499›' });
  });

  test('shaped by what reads it, where there is no schema', async () => {
    const { row, loops } = await dry(`
steps:
  - { id: scan, call: scan, facts: { total: $.sums.gross } }
  - { id: each, foreach: scan.files, max_iterations: 20, call: a, with: { name: "{{ .Item.name }}" } }
  - id: use
    call: use
    env: { WHO: "{{ .Input.user.name }}", TOKEN: "\${TOKEN}" }
    workdir: "{{ .Steps.each.last.folder }}"
    with:
      total: { from: $.steps.scan.facts.total }
      net: { cel: steps.scan.facts.total * 0.9 }
      ids: { from: "$.steps.scan.output.data.lines[*].id" }`);
    expect(row('each[0]').resolved_arguments).toEqual({ name: '‹scan.files[0].name›' });
    expect(loops).toMatchObject([{ rows: ['each[0]'], supposed: true, max_iterations: 20 }]);
    expect(row('use')).toMatchObject({
      env: { WHO: '‹input.user.name›', TOKEN: '${TOKEN}' },
      workdir: '‹each[0].folder›',
      resolved_arguments: {
        total: '‹scan.sums.gross›',
        net: '‹steps.scan.facts.total * 0.9›',
        ids: '‹$.steps.scan.output.data.lines[*].id›',
      },
    });
  });

  test.each([
    ['{{ if gt .Steps.a.n 3 }}many{{ end }} {{ .Input.x }}', "‹if gt .Steps.a.n 3 …› 'a b'"],
    ['{{ len .Steps.a.list }}', "'‹len .Steps.a.list›'"],
    ['{{ (fromJson .Steps.a.text).id }}', "'‹(fromJson .Steps.a.text).id›'"],
    ['{{ $v := fromJson .Steps.a.text }}{{ $v.id }}', "'‹$v.id›'"],
    ['{{ range .Steps.a.list }}{{ .name }}{{ end }}', '‹range .Steps.a.list …›'],
  ])('where %s cannot work on one', async (template, shown) => {
    const { row, ok } = await dry(`steps: [{ id: a, call: a }, { id: b, run: 'echo ${template}' }]`, {
      input: { x: 'a b' },
    });
    expect([ok, row('b').script]).toEqual([true, `echo ${shown}`]);
  });

  test("in a loop over another loop's iterations", async () => {
    const { row, loops } = await dry(`
steps:
  - { id: one, foreach: input.list, call: a }
  - { id: two, foreach: one.iterations, steps: [{ id: s, call: a, with: { v: "{{ .Item.id }}" } }] }
  - { id: three, foreach: two.iterations, call: a, with: { v: "{{ .Item.s.id }}" } }`);
    expect([row('two[0].s'), row('three[0]')].map((it) => it.resolved_arguments.v)).toEqual([
      '‹one[0].id›',
      '‹.Item.s.id›',
    ]);
    expect(loops.map(({ supposed }) => supposed)).toEqual([true, true, true]);
  });

  test('but a fault in what is known still fails the saga', async () => {
    const yaml = "steps: [{ id: a, call: a }, { id: b, run: 'echo {{ .Steps.a.n }} {{ gt .Input.x 3 }}' }]";
    expect(await dry(yaml, { input: { x: 'text' } })).toMatchObject({
      ok: false,
      error: { code: 'EVALUATION_FAILED' },
    });
  });

  test("and a user's own ‹text› is not taken for one", async () => {
    const yaml = 'steps: [{ id: a, call: a, when: [{ path: input.x, equals: y }] }]';
    expect((await dry(yaml, { input: { x: '‹quoted›' } })).row('a').status).toBe('SKIPPED');
  });
});

describe('a condition is supposed only if it turns on what is not known', () => {
  test.each([
    ['{ cel: input.go }', 'SKIPPED', false],
    ['{ cel: "!input.go" }', 'COMPLETED', false],
    ['{ cel: "steps.a-b.facts.n > 3" }', 'COMPLETED', true],
    ['{ cel: "!has(steps.a-b.facts.n)" }', 'COMPLETED', true],
    ['{ cel: "steps.a-b.facts.?n.orValue(0) > 0" }', 'COMPLETED', true],
    ['{ cel: "steps.a-b.facts.list.exists(x, x == 1)" }', 'COMPLETED', true],
    ['{ cel: "steps.a-b.facts.n > 3 && input.go" }', 'SKIPPED', false],
    ['{ cel: "has(steps.a-b.facts.n) && steps.a-b.facts[\'m\'] > 3 && input.go" }', 'SKIPPED', false],
    ['{ cel: "steps.a-b.facts.n > 3 || !input.go" }', 'COMPLETED', false],
    ['[{ path: a-b.n, exists: false }]', 'COMPLETED', true],
    ['[{ path: a-b.n, equals: 1 }, { path: input.go, equals: true }]', 'SKIPPED', false],
  ])('when: %s', async (when, status, supposed) => {
    const written = when.replaceAll('steps.a-b', "steps['a-b']");
    const report = await dry(`steps: [{ id: a-b, call: a }, { id: b, call: b, when: ${written} }]`, {
      input: { go: false },
    });
    expect([report.row('b').status, report.suppositions.length > 0]).toEqual([status, supposed]);
  });

  test('a policy denies what is known, and is supposed to allow the rest', async () => {
    const yaml =
      'steps: [{ id: pay, call: pay, with: { n: { from: $.input.n } }, policy: { cel: "arguments.n < 10" } }]';
    expect((await dry(yaml, { input: { n: 50 } })).error.code).toBe('POLICY_DENIED');
    expect(await dry(yaml)).toMatchObject({ ok: true, suppositions: [{ step: 'pay', kind: 'policy' }] });
  });

  test.each([
    ['until: { cel: "true" }', 1, false],
    ['until: { cel: "loop.iteration == 2" }', 2, false],
    ['while: [{ path: poll.busy, equals: true }]', 5, true],
  ])('%s', async (condition, iterations, supposed) => {
    const { loops, status } = await dry(`steps: [{ id: poll, call: a, max_iterations: 5, ${condition} }]`);
    expect([status, loops]).toMatchObject(['COMPLETED', [{ iterations, supposed }]]);
  });

  test('supposed passes do not spend the time budget', async () => {
    const poll =
      '{ id: poll, call: a, until: [{ path: poll.done, equals: true }], max_iterations: 50, interval_seconds: 60 }';
    expect((await dry(`budget: { max_wall_sec: 600 }\nsteps: [${poll}]`)).status).toBe('COMPLETED');
  });

  test('the count of a supposed loop is not known either', async () => {
    const report = await dry(`${REPAIR}  - { id: praise, call: a, when: [{ path: repair.count, equals: 1 }] }`);
    expect(report.row('praise').status).toBe('COMPLETED');
  });

  test('without an input, defaults are known and the rest is not', async () => {
    const { input, loops } = await dry(`
input_schema: { properties: { to: { type: array, default: [a, b] }, by: { type: array } }, required: [by] }
steps: [{ id: to, foreach: input.to, call: a }, { id: by, foreach: input.by, call: a }]`);
    expect(input).toEqual({ to: ['a', 'b'], by: ['‹input.by[0]›'] });
    expect(loops.map(({ supposed }) => supposed)).toEqual([false, true]);
  });
});

describe('outcomes walk real branches', () => {
  test('a green baseline skips the loop', async () => {
    expect((await dry(REPAIR, { outcomes: { baseline: {} } })).loops).toMatchObject([{ status: 'skipped', rows: [] }]);
  });

  test('with every result scripted, the rows are those of a simulation', async () => {
    const red = { output: { ok: false, stdout: 'FAIL' } };
    const outcomes = { baseline: red, fix: { output: { done: 1 } }, check: red };
    const [report, saga] = [await dry(REPAIR, { outcomes }), await simulate({ yaml: REPAIR }, { outcomes })];
    expect(report).toMatchObject({ ok: false, suppositions: [], error: saga.error, rows: saga.rows });
    expect(saga.error.code).toBe('LOOP_EXHAUSTED');
  });

  test('a question is answered only if another outcome follows', async () => {
    const yaml =
      'steps: [{ id: a, prompt: "Go {{ .Answer }}", gates: [{ field: ok, equals: false, action: needs_input, message: More }] }]';
    const unsure = { output: { ok: false } };
    expect(await dry(yaml, { outcomes: { a: unsure } })).toMatchObject({
      status: 'AWAITING_HUMAN',
      gates: [{ message: 'More' }],
    });
    expect((await dry(yaml, { outcomes: { a: [unsure, { output: { ok: true } }] } })).row('a').prompt).toBe(
      'Go ‹answer›',
    );
  });
});

const HOLD = `
steps:
  - { id: mail, call: mail }
  - id: each
    foreach: input.items
    call: hold
    retry: { max_attempts: 3 }
    compensation: { call: release, with: { id: { from: $.output.id } } }
`;

describe('a supposed failure', () => {
  test("undoes in reverse, each with its own row's data, in a list supposed long enough", async () => {
    const report = await dry(HOLD, { fail: 'each[2]' });
    expect(report).toMatchObject({ ok: true, failed: 'each[2]', undo: ['each[1]', 'each[0]'], standing: ['mail'] });
    expect(report.row('each[1]').undo.resolved_arguments).toEqual({ id: '‹each[1].id›' });
  });

  test('shows what a cancel would undo, if the saga pauses', async () => {
    expect(await dry(`on_failure: pause\n${HOLD}`, { fail: 'each[1]' })).toMatchObject({
      paused: true,
      error: { code: 'STEP_FAILED' },
      undo: ['each[0]'],
    });
  });

  test('is not ok if an undo cannot be resolved', async () => {
    const yaml =
      'steps: [{ id: a, call: a, compensation: { call: b, with: { n: { cel: input.n } } } }, { id: z, call: z }]';
    expect(await dry(yaml, { input: {}, fail: 'z' })).toMatchObject({ ok: false, stuck: [{ row: 'a' }] });
  });

  test.each([
    ['each[5]', 'that row does not run'],
    ['eahc[0]', 'Did you mean "each"?'],
  ])('of %s is refused', async (fail, message) => {
    await expect(dry(HOLD, { input: { items: [1] }, fail })).rejects.toThrow(message);
  });
});

describe('the undo check', () => {
  const withUndo = (undo) => `
steps:
  - { id: first, call: a }
  - { id: each, foreach: [a, b], call: a, with: { key: { from: $.step.idempotency_key } }, compensation: ${undo} }
  - { id: last, call: a }`;
  const value = (written) => `{ call: b, with: { v: ${written} } }`;

  const CASES = [
    [value('{ from: $.output.id }'), 'timed_out', false],
    [value('{ from: $.steps.each.output.data.id }'), 'timed_out', false],
    [value('"id-{{ .Output.id }}"'), 'timed_out', false],
    [value('{ cel: output.id }'), 'timed_out', true],
    [value('{ cel: "output.id + steps.first.facts.n" }'), 'timed_out', true],
    ['{ run: "rm -r /srv/{{ .Output.id }}" }', 'timed_out', false],
    ['{ run: "rm x", env: { ID: "{{ json .Output.id }}" } }', 'timed_out', false],
    [value('{ from: $.input.typo }'), 'completed', false],
    [value('{ cel: input.typo }'), 'completed', true],
    [value('{ from: $.arguments.key }')],
    [value('{ cel: "steps.first.facts.n * 2" }')],
    [value('{ cel: "_compensation.has_forward_output ? output.id : null" }')],
    ['{ call: b, with: { v: { from: $.output.id }, known: { from: $._compensation.has_forward_output } } }'],
    ['{ run: "rm {{ with .Output }}{{ .id }}{{ end }}" }'],
    [`{ run: 'rm {{ default "" .Output.id }}' }`],
  ];

  test.each(CASES.map(([undo, after, blocks]) => [undo, after, blocks]))('%s: %s', async (undo, after, blocks) => {
    const { ok, undo_check } = await dry(withUndo(undo), { input: {}, checkUndo: true });
    expect(undo_check).toMatchObject({
      rows_checked: 2,
      gaps: after ? [{ row: 'each[0]', row_count: 2, after, blocks }] : [],
    });
    expect(ok).toBe(!after);
  });

  test.each(CASES.map(([undo]) => undo))('agrees with really failing every row both ways: %s', async (undo) => {
    const yaml = withUndo(undo);
    const known = { first: { output: { n: 1 } }, each: { output: { id: 7 } } };
    const whole = await dry(yaml, { input: {}, outcomes: known, checkUndo: true });
    const callOf = ({ resolved_arguments, script, env }) => JSON.stringify([resolved_arguments, script, env]);
    const seen = { blocked: false, otherCalls: new Set() };
    for (const { id } of whole.rows) {
      for (const ending of [{ error: 'no' }, { timeout: true }]) {
        const { rows } = await dry(yaml, { input: {}, outcomes: { ...known, [id]: ending } });
        for (const row of rows.filter((each) => each.undo)) {
          seen.blocked ||= !row.undo.resolved_arguments;
          if (callOf(row.undo) !== callOf(whole.row(row.id).undo))
            seen.otherCalls.add(row.id === id && 'timeout' in ending);
        }
      }
    }
    expect(seen.otherCalls).not.toContain(false);
    expect(whole.undo_check.gaps.some(({ blocks }) => blocks)).toBe(seen.blocked);
    if (whole.undo_check.gaps.some(({ after }) => after === 'timed_out')) expect(seen.otherCalls).toContain(true);
  });

  test('names the undos that it never reached', async () => {
    const { undo_check } = await dry(HOLD, { input: { items: [] }, checkUndo: true });
    expect(undo_check).toEqual({ rows_checked: 0, gaps: [], unchecked: ['each'] });
  });

  test('takes in every row of a long loop', async () => {
    const body = Array.from(
      { length: 10 },
      (_, at) => `{ id: s${at}, call: a, compensation: ${value('{ from: $.item.id }')} }`,
    );
    const items = Array.from({ length: 999 }, (_, id) => (id === 700 ? {} : { id }));
    const { undo_check } = await dry(`steps: [{ id: each, foreach: input.items, steps: [${body}] }]`, {
      input: { items },
      checkUndo: true,
    });
    expect(undo_check.rows_checked).toBe(9990);
    expect(undo_check.gaps.map(({ row }) => row)).toEqual(body.map((_, at) => `each[700].s${at}`));
  });
});

describe('the summary', () => {
  test('lists where people are asked, and the effects with no undo', async () => {
    const { people, irreversible, status } = await dry(`
steps:
  - { id: look, prompt: Look, tools: [read, ask_human], hitl: true }
  - { id: edit, prompt: Edit, tools: [edit] }
  - { id: deploy, foreach: [a, b], call: a, requires_approval: true, approvers: [lee, kim], min_approvals: 2, compensation: { call: b } }
  - { id: batch, foreach: [a, b], requires_approval: true, steps: [{ id: mail, call: a }] }`);
    expect(status).toBe('COMPLETED');
    expect(people.map(({ kind, rows }) => [kind, rows])).toEqual([
      ['question', []],
      ['review', ['look']],
      ['approval', ['deploy[0]', 'deploy[1]']],
      ['approval', ['batch']],
    ]);
    expect(irreversible.map(({ step }) => step)).toEqual(['edit', 'mail']);
  });

  test('counts the worst case, whichever way the walk went', async () => {
    const { worst_case } = await dry(REPAIR, { outcomes: { baseline: {} } });
    expect(worst_case).toEqual({ rows: 7, model_turns: 30, temporal_actions: 2 + 4 + 2 * 30 });
    expect((await dry(`budget: { max_turns: 12 }\n${REPAIR}`)).worst_case.model_turns).toBe(12);
    expect((await dry(HOLD)).worst_case.rows).toBe(1 + 999);
    expect((await dry(HOLD, { input: { items: [1, 2] } })).worst_case.rows).toBe(1 + 2);
  });
});
