import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BlueprintError, simulate, SimulationError } from '../../src/testing';
import { standIn, submit, call } from '../models/model';
import { folderWith, ROOT } from './support';

const ORDER = {
  yaml: `
steps:
  - id: charge
    call: charge
    with: { cents: { from: $.input.cents } }
    compensation: { call: refund, with: { id: { from: $.output.id } } }
  - id: hold
    foreach: [a, b]
    call: hold
    with: { sku: { from: $.item } }
    compensation: { call: release, with: { sku: { from: $.arguments.sku } } }
  - { id: ship, call: ship, retry: { max_attempts: 3, backoff_sec: 60 }, timeout_seconds: 3600, compensation: { call: recall } }
`,
};
const ALL = { '*': {}, 'undo:*': {} };

const dir = folderWith();

describe('real handlers', () => {
  test('run with their arguments, and are undone in reverse with their own data', async () => {
    const calls = [];
    const note = (name, output?) => (args) => (calls.push([name, args]), output);
    const saga = await simulate(ORDER, {
      input: { cents: 500 },
      handlers: {
        charge: note('charge', { id: 'ch_1' }),
        refund: note('refund'),
        hold: note('hold'),
        release: note('release'),
        ship: () => Promise.reject(new Error('no van')),
      },
    });
    expect(saga).toMatchObject({ status: 'COMPENSATED', error: { code: 'STEP_FAILED', message: 'ship: no van' } });
    expect(saga.ran).toEqual(['charge', 'hold[0]', 'hold[1]', 'ship']);
    expect(saga.undo).toEqual(['hold[1]', 'hold[0]', 'charge']);
    expect(calls.slice(3)).toEqual([
      ['release', { sku: 'b' }],
      ['release', { sku: 'a' }],
      ['refund', { id: 'ch_1' }],
    ]);
    expect(saga.row('ship').attempts).toBe(3);
    expect(saga.elapsed_seconds).toBe(60 + 120);
  });

  test('give way to an outcome that names the step, but not to *', async () => {
    const handlers = { charge: jest.fn(), hold: jest.fn() };
    const saga = await simulate(ORDER, { handlers, outcomes: { ...ALL, charge: { output: { id: 7 } } } });
    expect(saga.steps.charge).toEqual({ id: 7 });
    expect([handlers.charge.mock.calls.length, handlers.hold.mock.calls.length]).toEqual([0, 2]);
  });

  test('cannot change what the saga keeps by changing their arguments', async () => {
    const input = { cents: { amount: 5 } };
    const saga = await simulate(ORDER, {
      input,
      outcomes: ALL,
      handlers: { charge: (args) => void (args.cents.amount = 0) },
    });
    expect(saga.row('charge').resolved_arguments).toEqual({ cents: { amount: 5 } });
  });

  test('run side by side in a parallel loop, and settle in the order that they were sent', async () => {
    let release;
    const second = new Promise((resolve) => (release = resolve));
    const saga = await simulate(
      { yaml: 'steps: [{ id: each, foreach: [0, 1], parallel: 2, call: work, with: { n: { from: $.item } } }]' },
      {
        handlers: {
          work: async ({ n }) => Promise.reject(new Error(`${n ? (release(), 'late') : (await second, 'first')}`)),
        },
      },
    );
    expect(saga.error.message).toBe('each[0]: first');
  });

  test('get a key for each row and saga, and their log is kept', async () => {
    const keys = [];
    const hold = (_, ctx) => (keys.push(ctx.idempotencyKey), ctx.log.info('held', { at: ctx.rowId }));
    const saga = await simulate(ORDER, { handlers: { hold }, outcomes: ALL });
    await simulate(ORDER, { handlers: { hold }, outcomes: ALL });
    expect(new Set(keys).size).toBe(4);
    expect(saga.logs[1]).toEqual({ row: 'hold[1]', level: 'info', message: 'held', fields: { at: 'hold[1]' } });
  });

  const SLOW = { yaml: 'steps: [{ id: slow, call: slow, timeout_seconds: 1, compensation: { call: back } }]' };

  test('are stopped at their time-out, and undone', async () => {
    const slow = (_, { signal }) =>
      new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    const saga = await simulate(SLOW, { handlers: { slow }, outcomes: ALL });
    expect([saga.error.code, saga.undo]).toEqual(['STEP_TIMED_OUT', ['slow']]);
  });

  test('that never end give an error, not a hang', async () => {
    jest.useFakeTimers();
    try {
      const result = simulate(SLOW, { handlers: { slow: () => new Promise(() => {}) } }).catch((error) => error);
      await jest.advanceTimersByTimeAsync(60_000);
      expect((await result).message).toMatch(/slow was told to stop, and is still running/);
    } finally {
      jest.useRealTimers();
    }
  });

  test('are stopped when the simulation throws', async () => {
    let stopped = false;
    const slow = (_, { signal }) =>
      new Promise((done) => signal.addEventListener('abort', () => done((stopped = true))));
    const graph = { yaml: 'steps: [{ id: a, call: slow, needs: [] }, { id: b, call: missing }]' };
    await expect(simulate(graph, { handlers: { slow } })).rejects.toThrow('b calls "missing"');
    expect(stopped).toBe(true);
  });
});

describe('nothing runs unless it is asked for', () => {
  const TOUCH = { yaml: 'steps: [{ id: touch, run: "echo made > made" }]' };

  test('a script needs shell: true', async () => {
    await expect(simulate(TOUCH, { workdir: dir })).rejects.toThrow(
      "touch runs a script, and no outcome is scripted. Add outcomes: { 'touch': { output: ... } }, or run it with shell: true.",
    );
    await simulate(TOUCH, { workdir: dir, shell: true, outcomes: { touch: {} } });
    expect(existsSync(join(dir, 'made'))).toBe(false);
    await simulate(TOUCH, { workdir: dir, shell: true });
    expect(readFileSync(join(dir, 'made'), 'utf8')).toBe('made\n');
  });

  test.each([
    ['prompt: hello', /a asks a model, and no outcome is scripted/],
    ['activity: legacy', /a runs the Temporal activity "legacy", and no outcome is scripted/],
    ['call: constructor', /a calls "constructor", and no outcome is scripted/],
  ])('%s is an error, even with shell: true', async (action, message) => {
    await expect(simulate({ yaml: `steps: [{ id: a, ${action} }]` }, { shell: true })).rejects.toThrow(message);
  });

  test('a provider is called only under models: true, whatever keys the environment has', async () => {
    const { requests } = await standIn([call('ask_human', { question: 'Tone?' }), submit({ text: 'hi' })]);
    const blueprint = { yaml: 'steps: [{ id: a, prompt: Greet, tools: [ask_human] }]' };
    const decisions = { a: { kind: 'answer', text: 'warm' } };
    for (const models of [undefined, false, {}]) {
      await expect(simulate(blueprint, { models, decisions })).rejects.toThrow('or run it with models: true');
    }
    expect(requests).toEqual([]);
    expect((await simulate(blueprint, { models: true, decisions })).steps.a).toEqual({ text: 'hi' });
    expect(requests[1].results.join()).toContain('warm');
  });

  test('an MCP server is started only under mcp: true', async () => {
    const args = [join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'), dir];
    const source = { name: 'files', transport: 'stdio', command: process.execPath, args };
    const path = join(dir, 'saved');
    const folder = folderWith({
      'files.yaml': JSON.stringify({ kind: 'worker', name: 'files', tool_sources: [source] }),
      'save.yaml': JSON.stringify({
        steps: [{ id: 'save', worker: 'files', call: 'write_file', with: { path, content: 'hi' } }],
      }),
    });
    await expect(simulate(join(folder, 'save.yaml'), { shell: true })).rejects.toThrow('or run it with mcp: true');
    expect(existsSync(path)).toBe(false);
    await simulate(join(folder, 'save.yaml'), { mcp: true });
    expect(readFileSync(path, 'utf8')).toBe('hi');
  });

  test('* does not stand for an undo', async () => {
    await expect(simulate(ORDER, { outcomes: { '*': {}, ship: { error: 'no' } } })).rejects.toThrow(
      `The undo of hold[1] calls "release", and no outcome is scripted. Add outcomes: { 'undo:hold[1]'`,
    );
  });
});

describe('outcomes', () => {
  const REPAIR = {
    yaml: `
steps:
  - id: repair
    until: [{ path: check.ok, equals: true }]
    max_iterations: 4
    interval_seconds: 86400
    steps:
      - { id: fix, prompt: "Round {{ .Index }}: {{ with .Steps.check }}{{ .stdout }}{{ end }}" }
      - { id: check, run: make test }
  - { id: rest, sleep_seconds: 3600 }
`,
  };
  const fix = { output: { cause: 'typo' } };
  const red = { output: { ok: false, stdout: 'FAIL' } };

  test('in a list are used in order, with days skipped', async () => {
    const saga = await simulate(REPAIR, { outcomes: { fix, check: [red, red, {}] } });
    expect([saga.status, saga.loops.repair.iteration, saga.elapsed_seconds]).toEqual([
      'COMPLETED',
      3,
      2 * 86400 + 3600,
    ]);
    expect(saga.row('repair[0].check').output).toEqual({ ok: false, exitCode: 1, stdout: 'FAIL', stderr: '' });
    expect(saga.row('repair[1].fix').prompt).toBe('Round 1: FAIL');
  });

  test('repeat the last of a list', async () => {
    const saga = await simulate(REPAIR, { outcomes: { fix, check: [red] } });
    expect(saga.error.code).toBe('LOOP_EXHAUSTED');
  });

  test('are found under the most exact name', async () => {
    const outcomes = { fix, check: { error: 'never' }, 'repair.check': red, 'repair[1].check': {} };
    expect((await simulate(REPAIR, { outcomes })).ran.at(-2)).toBe('repair[1].check');
  });

  test('may be worked out from the call', async () => {
    const outcomes = {
      fix: async ({ prompt }) => ({ output: { prompt } }),
      check: ({ script }) => ({ output: { stdout: script } }),
    };
    const saga = await simulate(REPAIR, { outcomes });
    expect(saga.steps.repair.last).toMatchObject({ fix: { prompt: 'Round 0: ' }, check: { stdout: 'make test' } });
  });

  test.each([
    ['an error', { error: 'no' }, 'STEP_FAILED', false],
    ['a time-out', { timeout: true }, 'STEP_TIMED_OUT', true],
    ['too long a run', { seconds: 3601 }, 'STEP_TIMED_OUT', true],
    ['a crash each time', { crash: true }, 'STEP_FAILED', true],
    ['a cancel', { cancel: true }, 'CANCELLED', true],
    ['a time-out, then errors', [{ timeout: true }, { error: 'no' }], 'STEP_FAILED', true],
    ['too large an output', { output: 'x'.repeat(2 ** 20) }, 'PAYLOAD_TOO_LARGE', true],
  ])('%s undoes the row only if it may have taken effect', async (_, ship, code, undone) => {
    const saga = await simulate(ORDER, { outcomes: { ...ALL, ship } });
    expect([saga.error.code, saga.undo]).toEqual([code, [...(undone ? ['ship'] : []), 'hold[1]', 'hold[0]', 'charge']]);
  });

  test('are held to the schema', async () => {
    const yaml = 'steps: [{ id: a, call: a, output_schema: { type: object, required: [id] } }]';
    expect((await simulate({ yaml }, { outcomes: { a: {} } })).error.code).toBe('OUTPUT_INVALID');
  });

  test('spend the budget', async () => {
    const yaml = 'budget: { max_tokens: 150 }\nsteps: [{ id: a, foreach: [1, 2, 3], prompt: hi }]';
    const saga = await simulate({ yaml }, { outcomes: { a: { ...fix, usage: { input_tokens: 100 } } } });
    expect([saga.error.code, saga.ran]).toEqual(['BUDGET_EXCEEDED', ['a[0]', 'a[1]']]);
  });

  test('that take time finish in that order, and a cancel stops the rest', async () => {
    const yaml = 'steps: [{ id: each, foreach: [1, 2, 3], parallel: 3, call: a, compensation: { call: b } }]';
    const outcomes = {
      'each[0]': { seconds: 500 },
      'each[1]': { seconds: 5 },
      'each[2]': { seconds: 9, cancel: true },
    };
    const saga = await simulate({ yaml }, { outcomes: { ...ALL, ...outcomes } });
    expect(saga.rows.map(({ error }) => error?.code)).toEqual(['CANCELLED', undefined, 'CANCELLED']);
    expect([saga.elapsed_seconds, saga.undo]).toEqual([9, ['each[2]', 'each[1]', 'each[0]']]);
  });

  test.each([
    [{ chek: {} }, 'outcomes "chek": no step is named "chek". Did you mean "check"?'],
    [{ check: { ok: true } }, /"ok" is not a key.*What a step returns goes under "output"/],
    [{ check: true }, 'an outcome is a map'],
    [{ check: [] }, 'the list is empty'],
    [{ check: { error: 'a', timeout: true } }, 'it has "error" and "timeout". Keep one.'],
    [{ check: { error: 5 } }, '"error" must be a string'],
    [{ check: { seconds: -1 } }, '"seconds" must be 0 or more'],
    [{ check: { output: { n: 1n } } }, 'it is not JSON'],
    [{ 'repair[4].check': {} }, 'the iterations of "repair" end at [3]'],
    [{ 'repair[0]': {} }, 'name one row of it, such as "repair[0].fix"'],
    [{ repair: {} }, 'it is a loop'],
    [{ 'rest[0]': {} }, '"rest" is not a loop'],
    [{ rest: {} }, 'the step only waits'],
    [{ 'undo:check': {} }, 'the step has no undo'],
    [{ fix, check: { output: { ok: true, exitCode: 2 } } }, '"ok" and "exitCode" disagree'],
    [{ fix, check: { output: { stdot: '' } } }, 'Did you mean "stdout"?'],
    [{ fix: { ask: 'which?' } }, 'only a reason step with the tool ask_human can'],
    [{ fix: () => undefined }, 'The outcome function of repair[0].fix: an outcome is a map'],
  ])('%p is refused', async (outcomes, message) => {
    const result = simulate(REPAIR, { outcomes });
    await expect(result).rejects.toThrow(message);
    await expect(result).rejects.toBeInstanceOf(SimulationError);
  });
});

describe('decisions', () => {
  const gated = (rules = '') => ({
    yaml: `steps: [{ id: prepare, call: a, compensation: { call: b } }, { id: deploy, call: c, with: { to: prod }, requires_approval: true, ${rules} }]`,
  });
  const decide = (deploy, rules?, more = {}) =>
    simulate(gated(rules), { outcomes: ALL, decisions: { deploy }, ...more });

  test('a gate with none is an error that says what to add', async () => {
    await expect(simulate(gated('approval_timeout_seconds: 60'), { outcomes: ALL })).rejects.toThrow(
      "deploy waits for approval, and no decision is scripted. Add decisions: { 'deploy': 'approve' }",
    );
  });

  test.each([
    ['approve', '', 'COMPLETED', undefined],
    ['reject', '', 'COMPENSATED', 'REJECTED'],
    ['cancel', '', 'COMPENSATED', 'CANCELLED'],
    ['wait', '', 'AWAITING_HUMAN', undefined],
    ['wait', 'approval_timeout_seconds: 604800', 'COMPENSATED', 'APPROVAL_EXPIRED'],
  ])('%s %s ends as %s', async (decision, rules, status, code) => {
    const saga = await decide(decision, rules);
    expect([saga.status, saga.error?.code, saga.ran.includes('deploy')]).toEqual([
      status,
      code,
      status === 'COMPLETED',
    ]);
    expect(saga.asked).toMatchObject([{ row: 'deploy', arguments: { to: 'prod' } }]);
    expect(saga.notices[0]).toMatchObject({ event: 'gate_opened' });
  });

  test('with no actor, enough allowed people are found', async () => {
    const rules = 'approvers: [Dana, lee, "role:ops"], min_approvals: 3, prevent_self_approval: true';
    const saga = await decide('approve', rules, { startedBy: 'dana' });
    expect(saga.row('deploy').decisions.map(({ actor }) => actor)).toEqual(['lee', 'approver-2', 'approver-3']);
  });

  test('one that is refused is listed, and the next is tried', async () => {
    const saga = await decide([{ kind: 'approve', actor: 'eve' }, 'wait'], 'approvers: [lee]');
    expect([saga.status, saga.refused.map(({ actor }) => actor)]).toEqual(['AWAITING_HUMAN', ['eve']]);
  });

  test('a last one that is refused is an error', async () => {
    await expect(decide({ kind: 'approve', actor: 'lee' }, 'min_approvals: 2')).rejects.toThrow(
      /The last decision scripted for deploy was refused: lee has approved already/,
    );
  });

  const REVIEW = {
    yaml: 'steps: [{ id: draft, prompt: Write, hitl: true, output_schema: { type: object, required: [text] } }]',
  };

  test('a review may send the output back, or edit it within the schema', async () => {
    const draft = [
      { kind: 'revise', guidance: 'shorter' },
      { kind: 'approve', output: { wrong: 1 } },
      { kind: 'approve', output: { text: 'edited' } },
    ];
    const saga = await simulate(REVIEW, { outcomes: { draft: { output: { text: 'long' } } }, decisions: { draft } });
    expect(saga.row('draft').prompt).toContain('shorter');
    expect(saga.refused[0].cause).toContain('breaks the schema');
    expect(saga.steps.draft).toEqual({ text: 'edited' });
  });

  const ASK = { yaml: 'steps: [{ id: plan, prompt: Plan, tools: [ask_human] }]' };

  test('an answer continues a conversation', async () => {
    const outcomes = { plan: [{ ask: 'Which region?' }, { output: { region: 'eu' } }] };
    await expect(simulate(ASK, { outcomes })).rejects.toThrow('plan waits for an answer to "Which region?"');
    const saga = await simulate(ASK, { outcomes, decisions: { plan: { kind: 'answer', text: 'eu' } } });
    expect([saga.status, saga.asked[0].message, saga.usage.turns]).toEqual(['COMPLETED', 'Which region?', 2]);
  });

  test('a step that asks for ever is an error, not a hang', async () => {
    const yaml = 'steps: [{ id: a, call: a, gates: [{ field: ok, equals: false, action: needs_input }] }]';
    const options = { outcomes: { a: { output: { ok: false } } }, decisions: { a: { kind: 'answer', text: 'more' } } };
    await expect(simulate({ yaml }, options)).rejects.toThrow('a has asked 1000 times');
  });

  test.each([
    ['yes', 'a decision is "approve"'],
    [{ kind: 'approve', by: 'lee' }, '"by" is not a key'],
    [{ kind: 'answer', text: 'hi' }, 'takes approve or reject, not answer'],
  ])('%p is refused', async (decision, message) => {
    await expect(decide(decision)).rejects.toThrow(message);
  });
});

describe('recovery', () => {
  test('a paused saga can be resumed, or cancelled, and stays as it was', async () => {
    const outcomes = { ...ALL, 'hold[1]': [{ error: 'busy' }, {}] };
    const paused = await simulate({ yaml: `on_failure: pause\n${ORDER.yaml}` }, { outcomes });
    const before = JSON.stringify(paused);
    expect(await paused.resume()).toMatchObject({
      status: 'COMPLETED',
      ran: ['charge', 'hold[0]', 'hold[1]', 'hold[1]', 'ship'],
    });
    expect(await paused.cancel()).toMatchObject({ status: 'COMPENSATED', undo: ['hold[0]', 'charge'] });
    expect([paused.status, JSON.stringify(paused)]).toEqual(['PAUSED', before]);
    await expect(paused.retry('nothing')).rejects.toThrow('The retry was refused: nothing called "nothing" has run');
  });

  test('a failed undo holds the saga until it is skipped', async () => {
    const stuck = await simulate(ORDER, {
      outcomes: { ...ALL, ship: { error: 'no' }, 'undo:hold[0]': { error: 'down' } },
    });
    expect(stuck).toMatchObject({ status: 'COMPENSATION_FAILED', remaining_undo: ['hold[0]', 'charge'] });
    expect(await stuck.skipUndo('hold[0]', 'done by hand')).toMatchObject({
      status: 'COMPENSATED',
      undo: ['hold[1]', 'hold[0]', 'charge'],
    });
  });
});

describe('a simulation that is set up wrongly says how', () => {
  test.each([
    [{ yaml: 'steps: [{ id: a, cal: b }]' }, {}, BlueprintError],
    ['no-such-file.yaml', {}, 'There is no such file'],
    ['steps:\n  - id: a', {}, 'Pass the text of one as { yaml }'],
    [ORDER, { outcome: {} }, 'Did you mean "outcomes"?'],
    [{ yaml: `input_schema: { required: [cents] }\n${ORDER.yaml}` }, {}, "input must have required property 'cents'"],
  ])('%#', async (blueprint, options, error) => {
    await expect(simulate(blueprint, options)).rejects.toThrow(error);
  });

  test('a row that is not there', async () => {
    const saga = await simulate(ORDER, { outcomes: ALL });
    expect(() => saga.row('shipp')).toThrow('Did you mean "ship"?');
  });
});

test('999 iterations of 99 steps run, and are undone in order', async () => {
  const body = Array.from({ length: 99 }, (_, at) => `{ id: s${at}, call: a, compensation: { call: b } }`);
  const yaml = `steps: [{ id: each, foreach: input.items, steps: [${body}] }, { id: last, call: a }]`;
  const saga = await simulate(
    { yaml },
    { input: { items: Array(999).fill(0) }, outcomes: { ...ALL, last: { error: 'no' } } },
  );
  expect(saga.undo).toHaveLength(999 * 99);
  expect(saga.undo.join()).toBe(saga.ran.slice(0, -1).reverse().join());
});
