import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { bin } from '../../package.json';
import { ADDRESS, logs, openLab } from '../support/lab';
import { call, KEY, standIn, submit } from './model';
import { afterTest, bank, isRunning, setEnv, stopProcess, until } from './support';

const CLI = join(__dirname, '../..', bin.sagaloop);

async function labWith(main, options = {}) {
  const lab = await openLab({ blueprints: { main }, ...options });
  afterTest(() => lab.close());
  return lab;
}

/** The manifest of a worker named `bank`, and what its server was asked. */
async function bankWorker(env = {}) {
  const { source, events } = await bank();
  const tools = { name: 'bank', command: source.command, args: source.args, env: { ...source.env, ...env } };
  const manifest = {
    kind: 'worker',
    name: 'bank',
    provider: 'anthropic',
    model_name: 'claude-sonnet-4-5',
    system_prompt: 'You are a teller.',
    compensation_prompt: 'You put things back.',
    tool_sources: [tools],
  };
  return { files: { 'worker.yaml': JSON.stringify(manifest) }, events };
}

/** Every payload of a history, as text. */
function payloadsIn(value) {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === 'object' && value ? Object.values(value).map(payloadsIn).join('') : String(value);
}

describe.each(['anthropic/claude-sonnet-4-5', 'openai/gpt-4o-mini'])('with %s', (model) => {
  test('a loop block drafts with a model until an MCP commit is content, and sums what it spent', async () => {
    const { files, events } = await bankWorker();
    await standIn(({ prompt, turn }) => {
      const account = 'x'.repeat(Number(/Draft (\d)/.exec(prompt)![1]));
      return [call('balance', { account }), submit({ account })][turn];
    });
    const lab = await labWith(
      `
steps:
  - id: refine
    kind: loop
    max_iterations: 5
    until: { cel: steps.validate.facts.total == 3 && steps.attempt.facts.seen.total == 3 }
    steps:
      - id: attempt
        kind: reason
        worker: bank
        model: ${model}
        prompt: draft.j2
        with: { round: { cel: loop.iteration } }
        tools: { allow: [{ name: balance }] }
        facts: [{ tool: balance, into: seen, fields: { total: $.total } }]
      - id: validate
        kind: commit
        worker: bank
        tools: { allow: [{ name: balance }] }
        with: { account: { from: $.steps.attempt.output.data.account } }
  - id: finalize
    worker: bank
    call: pay
    with: { amount: { from: $.steps.validate.facts.total } }`,
      { files: { ...files, 'draft.j2': 'Draft {{ round }}.' } },
    );
    const saga = await lab.run('main');
    expect(saga).toMatchObject({ status: 'COMPLETED', steps: { finalize: { paid: 3 } } });
    const row = saga.rows.find(({ id }) => id === 'refine[2].attempt');
    expect(row).toMatchObject({ prompt: 'Draft 3.', tool_calls: [{ name: 'balance', arguments: { account: 'xxx' } }] });
    expect(row.usage.cost_usd).toBeGreaterThan(0);
    const sum = { turns: 6, tool_calls: 3, input_tokens: 6000, cost_usd: expect.closeTo(3 * row.usage.cost_usd, 8) };
    expect([saga.usage, saga.loops.refine.usage]).toMatchObject([sum, sum]);
    expect(events('session')).toHaveLength(1);
  });

  test('a foreach reads files side by side, and an until loop edits one till a script passes', async () => {
    await standIn(({ prompt, turn, results }) => {
      const [verb, word] = prompt.trim().split(' ');
      if (verb === 'Judge') return [call('read', { path: word }), submit({ verdict: results[0] })][turn];
      return [call('bash', { command: `echo ${Number(word) + 1} > count` }), submit({ cause: word })][turn];
    });
    const lab = await labWith(
      `
steps:
  - id: judge
    foreach: input.files
    parallel: 3
    model: ${model}
    prompt: Judge {{ .Item }}
    tools: [read, grep]
  - { id: first, run: cat count; false, continue-on-error: true }
  - id: raise
    when: [{ path: first.ok, equals: false }]
    until: [{ path: check.ok, equals: true }]
    max_iterations: 4
    steps:
      - id: fix
        model: ${model}
        prompt: Raise {{ with .Steps.check }}{{ .stdout }}{{ else }}{{ .Steps.first.stdout }}{{ end }}
        tools: [bash]
      - { id: check, run: cat count; grep -q 2 count }`,
      { files: { a: 'good', b: 'bad', c: 'ugly', count: '0' } },
    );
    const { steps } = await lab.run('main', { files: ['a', 'b', 'c'] });
    expect(steps.judge.iterations).toEqual([{ verdict: 'good' }, { verdict: 'bad' }, { verdict: 'ugly' }]);
    expect(steps.raise).toMatchObject({ count: 2, last: { fix: { cause: '1' }, check: { ok: true } } });
  });
});

describe('a budget that is passed fails the saga and undoes it, by a prompt that it does not cut short', () => {
  test.each([
    ['max_turns: 2', 2],
    ['max_tool_calls: 1', 1],
    ['max_tokens: 2500', 2],
    ['max_cost_usd: 0.005', 1],
  ])('%s', async (cap, paid) => {
    const { files, events } = await bankWorker();
    const { requests } = await standIn(({ prompt, turn }) =>
      prompt === 'Pay.' ? call('pay') : [call('refund'), call('refund'), submit({})][turn],
    );
    const lab = await labWith(
      `
budget: { ${cap} }
steps:
  - { id: open, call: note, with: { text: open }, compensation: { call: note, with: { text: close } } }
  - { id: spend, worker: bank, prompt: Pay., tools: [pay], compensation: { prompt: Refund., tools: [refund] } }`,
      { files },
    );
    const saga = await lab.run('main');
    expect(saga).toMatchObject({ status: 'COMPENSATED', error: { code: 'BUDGET_EXCEEDED' } });
    expect(events('call').map(({ name }) => name)).toEqual([...Array(paid).fill('pay'), 'refund', 'refund']);
    expect(lab.effects(saga.id)).toEqual(['open', 'close']);
    expect([requests[0], requests.at(-1)].map(({ messages }) => messages[0].content.split('\n')[0])).toEqual([
      'You are a teller.',
      'You put things back.',
    ]);
  });
});

test('a step that fails is undone only if it called a tool that may write', async () => {
  const refused = { status: 400, error: { message: 'no' } };
  await standIn(
    ({ prompt, turn }) => [call(prompt, prompt === 'bash' ? { command: 'true' } : { pattern: '*' }), refused][turn],
  );
  const lab = await labWith(`
steps:
  - { id: think, prompt: '{{ .Input.tool }}', tools: [bash, glob], compensation: { call: note, with: { text: undone } } }`);
  expect((await lab.run('main', { tool: 'glob' })).status).toBe('FAILED');
  expect((await lab.run('main', { tool: 'bash' })).status).toBe('COMPENSATED');
});

test('max_wall_sec stops a command before the undo runs', async () => {
  await standIn([call('bash', { command: 'echo $$ > pid; sleep 50' })]);
  const lab = await labWith(`
steps:
  - id: think
    prompt: Wait.
    tools: [bash]
    budget: { max_wall_sec: 3 }
    compensation: { run: 'if kill -0 "$(cat pid)"; then exit 1; fi', retry: { max_attempts: 1 } }`);
  const id = await lab.sagas.start('main');
  const state = await lab.until(id, 'an end', ({ status }) => /^COMPENSAT(ED|ION)/.test(status));
  expect(state).toMatchObject({ status: 'COMPENSATED', error: { code: 'BUDGET_EXCEEDED' } });
});

test('a worker does not start with a cost cap that it cannot keep', async () => {
  await standIn([]);
  const lab = await labWith('steps: [{ id: think, prompt: Hi, model: local/llama3, budget: { max_cost_usd: 1 } }]', {
    idle: true,
  });
  await expect(lab.startWorker()).rejects.toThrow(/step "think" has a cost cap, but .* no known price/);
});

test('a question outlasts its worker, a revision reaches the model, and the policy reads the output', async () => {
  const { requests } = await standIn(({ prompt, turn, results }) => {
    if (prompt.includes('Say less')) return submit({ text: 'short' });
    return [call('ask_human', { question: 'Which tone?' }), submit({ text: results[0] })][turn];
  });
  const lab = await labWith(`
steps:
  - { id: draft, prompt: Write., tools: [ask_human], hitl: true, policy: { cel: "!string(output.text).contains('rude')" } }`);
  const [id, other] = [await lab.sagas.start('main'), await lab.sagas.start('main')];
  expect(await lab.gate(id, 'draft')).toMatchObject({ kind: 'question', message: 'Which tone?' });
  await lab.gate(other, 'draft');
  await lab.stopWorker();
  await lab.startWorker();

  const review = (text) =>
    lab.until(id, text, ({ gates: [gate] }) => gate?.kind === 'review' && gate.output.text === text);
  await lab.sagas.answer(id, 'draft', { actor: 'lee', text: 'warm' });
  await review('warm');
  await lab.sagas.revise(id, 'draft', { actor: 'lee', guidance: 'Say less' });
  await review('short');
  await lab.sagas.approve(id, 'draft', { actor: 'lee' });
  expect(await lab.ends(id)).toMatchObject({ status: 'COMPLETED', steps: { draft: { text: 'short' } } });

  await lab.sagas.answer(other, 'draft', { actor: 'lee', text: 'rude' });
  expect((await lab.ends(other)).error.code).toBe('POLICY_DENIED');
  expect(requests.map(({ turn }) => turn)).toEqual([0, 0, 1, 0, 1]);
});

test('no key, address or value of the environment enters history or the logs', async () => {
  setEnv({ BANK_TOKEN: 'bank-token-0123' });
  const { files, events } = await bankWorker({ TOKEN: '${ENV:BANK_TOKEN}' });
  const { url } = await standIn(({ turn }) => {
    const error = { message: `${KEY} is over its limit at ${url}` };
    return [call('whoami'), call('read', { path: '.env' }), { status: 403, error }][turn];
  });
  const lab = await labWith(
    `
steps:
  - { id: who, worker: bank, call: whoami }
  - { id: think, worker: bank, prompt: Look., tools: [whoami, read] }`,
    { files: { ...files, '.env': `KEY=${KEY} TOKEN=bank-token-0123` } },
  );
  const saga = await lab.run('main');
  expect(events('identity').map(({ env }) => env.TOKEN)).toEqual(['bank-token-0123', 'bank-token-0123']);
  const record = payloadsIn([
    await lab.histories(saga.id),
    saga,
    logs.map(({ message, meta }) => message + meta?.cause),
  ]);
  expect(record).toContain('KEY=*** TOKEN=***');
  expect(record).toContain('*** is over its limit at ***');
  for (const secret of [KEY, 'bank-token-0123', new URL(url).host]) expect(record).not.toContain(secret);
});

test('history grows in step with the turns', async () => {
  const page = { readOnly: true, schema: {}, run: ({ turn }) => `<page ${turn}> ${'x'.repeat(5000)}` };
  await standIn(({ prompt, turn }) => (turn < Number(prompt) ? call('page', { turn }) : submit({ turn })));
  const lab = await labWith(`steps: [{ id: think, prompt: '{{ .Input.turns }}', tools: [page] }]`, {
    handlers: { page },
  });
  const historyOf = async (turns) => {
    const saga = await lab.run('main', { turns });
    expect(saga.steps.think).toEqual({ turn: turns });
    return payloadsIn(await lab.histories(saga.id));
  };
  const [short, long] = [await historyOf(8), await historyOf(24)];
  expect(long.length / short.length).toBeLessThan(3.1);
  expect(long.split('x'.repeat(5000)).length - 1).toBe(24);
});

test('after a SIGKILL in turn 5 only that call is made again, and the MCP server has gone with its worker', async () => {
  const { files, events } = await bankWorker();
  let killed;
  const { requests } = await standIn(async ({ turn }) => {
    if (turn === 4) await (killed ??= stopProcess(worker));
    return turn === 0 ? call('linger') : turn < 6 ? call('pay', { amount: turn }) : submit({ done: true });
  });
  const lab = await labWith('steps: [{ id: think, worker: bank, prompt: Pay., tools: [linger, pay] }]', {
    files,
    idle: true,
  });
  const args = ['worker', '--blueprints', lab.dir, '--task-queue', lab.taskQueue, '--address', ADDRESS!];
  const worker = spawn(process.execPath, [CLI, ...args], { cwd: lab.dir, env: process.env, stdio: 'ignore' });
  afterTest(() => stopProcess(worker));
  const id = await lab.sagas.start('main');
  await until(() => killed);
  const { pids } = JSON.parse(requests[1].results[0]);
  await until(() => !pids.some(isRunning));

  await lab.startWorker();
  const saga = await lab.ends(id);
  expect(saga).toMatchObject({ status: 'COMPLETED', usage: { turns: 7, tool_calls: 6 } });
  expect(requests.map(({ turn }) => turn + 1)).toEqual([1, 2, 3, 4, 5, 5, 6, 7]);
  expect(requests[5].messages).toEqual(requests[4].messages);
  expect(events('call').map(({ args }) => args.amount)).toEqual([undefined, 1, 2, 3, 4, 5]);
});
