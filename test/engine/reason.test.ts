import { schemaForEdit } from '../../src/engine';
import { completed, CRASH, failed, HOLD, PAUSE, start, steps, timedOut, UNDO } from './driver';

const usage = (more) => ({ turns: 0, tool_calls: 0, input_tokens: 0, output_tokens: 0, cost_usd: 0, ...more });
const TURN = usage({ turns: 1, input_tokens: 80, output_tokens: 20, cost_usd: 0.25 });
const turn = { kind: 'moved', next: 'tool', usage: TURN, entries: [{ role: 'model', content: 'look' }] };
const tool = (wrote = false) => ({
  kind: 'moved',
  next: 'model',
  wrote,
  usage: usage({ tool_calls: 1 }),
  entries: [{ role: 'tool', id: 't', name: 'read', arguments: { path: 'f' }, result: 'text' }],
});
const done = (output = { ok: true }) => completed(output, { usage: TURN });
const asked = { kind: 'asked', question: 'Which?' };

const agent = (keys, a, head = '') =>
  start(head + steps(`id: a, prompt: Go, tools: [read], ${keys}`), { outcomes: { a } });
const conversationOf = ({ saga }) => Object.values<any>(saga.state.efforts)[0].conversation.entries;

describe('a conversation', () => {
  test('is one attempt of one row, with a task for each move', async () => {
    const saga = await agent('name: A', [turn, tool(), done()]);
    expect(saga.tasks.map(({ job, attempt }) => [job.entries, attempt])).toEqual([
      [1, 1],
      [2, 1],
      [3, 1],
    ]);
    expect(saga.row('a')).toMatchObject({
      kind: 'reason',
      prompt: 'Go',
      usage: { turns: 2, tool_calls: 1, input_tokens: 160, output_tokens: 40, cost_usd: 0.5 },
      tool_calls: [{ name: 'read', arguments: { path: 'f' }, result: 'text' }],
    });
  });

  test('goes on from its last move after a crash, and starts over on a retry', async () => {
    const saga = await agent('retry: {max_attempts: 2, backoff_sec: 0}', [turn, CRASH, failed(), done()]);
    expect(saga.tasks.map(({ job, attempt }) => [job.entries, attempt])).toEqual([
      [1, 1],
      [2, 1],
      [2, 1],
      [1, 2],
    ]);
  });

  test('shares one time-out between its moves, which a wait for a person does not use', async () => {
    const saga = await agent('timeout_seconds: 100, ask_human: true', HOLD);
    saga.wait(30).finish('a', turn).wait(10).finish('a', asked).wait(5000).decide('answer', 'a', { text: 'x' });
    expect(saga.tasks.map(({ timeoutMs }) => timeoutMs)).toEqual([100_000, 70_000, 60_000]);
  });

  test.each([
    [true, 'COMPENSATED'],
    [false, 'FAILED'],
  ])('that fails is undone only if a tool wrote (%s)', async (wrote, status) => {
    expect((await agent(UNDO, [turn, tool(wrote), failed()])).state.status).toBe(status);
  });

  test('makes no further move after a cancel', async () => {
    const saga = (await agent(UNDO, [turn, HOLD])).cancel().finish('a', tool(true));
    expect([saga.status, saga.ran]).toEqual(['COMPENSATED CANCELLED', ['a', 'a', 'undo a']]);
  });

  test('that was never sent leaves its row skipped', async () => {
    expect((await agent(UNDO, HOLD)).cancel().finish('a', { kind: 'unstarted' }).rows).toEqual(['a SKIPPED']);
  });

  test('gives the facts that its tools gave', async () => {
    const saga = await start(
      steps(
        'id: a, prompt: Go, tools: [read], facts: [{tool: read, into: file, fields: {n: $.n}}]',
        'id: b, call: h, with: {n: {cel: steps.a.facts.file.n}}',
      ),
      { outcomes: { a: completed({ n: 1 }, { facts: { file: { n: 2 } } }) } },
    );
    expect(saga.row('b').output).toEqual({ n: 2 });
  });

  test('can be an undo, which no budget holds back', async () => {
    const saga = await start(
      `budget: {max_turns: 1}\n${steps('id: a, prompt: Go, tools: [read], compensation: {prompt: Back, tools: [read]}')}`,
      {
        outcomes: { a: [turn, tool(true)], 'undo a': [turn, tool(), done()] },
      },
    );
    expect([saga.status, saga.row('a').undo.usage.turns]).toEqual(['COMPENSATED BUDGET_EXCEEDED', 2]);
  });

  test('is summed for its loop and its saga, and one unknown price makes the cost unknown', async () => {
    const saga = await start(steps('id: e, foreach: [1, 2], prompt: Go', 'id: z, prompt: Go'), {
      outcomes: { 'e[0]': done(), 'e[1]': done(), z: completed({ ok: true }, { usage: { ...TURN, cost_usd: null } }) },
    });
    expect(saga.state.loops.e.usage).toMatchObject({ turns: 2, cost_usd: 0.5 });
    expect(saga.state.usage).toMatchObject({ turns: 3, input_tokens: 240, cost_usd: null });
  });
});

describe('ask_human', () => {
  test('holds no task while it waits, and the answer continues the conversation', async () => {
    const saga = await agent('ask_human: true', [turn, asked, HOLD]);
    expect([saga.status, saga.running]).toEqual(['AWAITING_HUMAN', []]);
    expect(saga.gate('a')).toMatchObject({ kind: 'question', message: 'Which?' });
    expect(saga.attempt('approve', 'a')).toContain('takes answer or reject');
    saga.decide('answer', 'a', { text: 'The red one' });
    expect(conversationOf(saga)).toEqual([
      { role: 'prompt', text: 'Go' },
      ...turn.entries,
      { role: 'answer', text: 'The red one' },
    ]);
    expect(saga.rows).toEqual(['a RUNNING']);
  });

  test('never takes the answer to one question for the next', async () => {
    const saga = await agent('ask_human: true', [asked, asked]);
    const answer = { row: 'a', actor: 'lee', text: 'yes' };
    expect([saga.signal('answer', answer), saga.signal('answer', answer)]).toEqual([
      undefined,
      expect.stringContaining('gate_id'),
    ]);
  });

  test('undoes what the agent wrote when nobody answers in time', async () => {
    const saga = await agent(`ask_human: true, approval_timeout_seconds: 5, ${UNDO}`, [tool(true), asked]);
    expect(saga.wait(5).status).toBe('COMPENSATED APPROVAL_EXPIRED');
  });
});

describe('a review', () => {
  const reviewed = (keys = '') =>
    start(
      steps(`id: a, prompt: Go, hitl: true, ${keys}${UNDO}`, 'id: b, call: h, with: {n: {from: $.steps.a.facts.n}}'),
      {
        outcomes: { a: done({ n: 1 }) },
      },
    );

  test('waits after the model, and shows its output', async () => {
    const saga = await reviewed();
    expect([saga.ran, saga.gate('a').kind, saga.gate('a').output]).toEqual([['a'], 'review', { n: 1 }]);
    expect(saga.decide('approve', 'a').row('b').output).toEqual({ n: 1 });
  });

  test('comes after the policy', async () => {
    const saga = await reviewed(`policy: {cel: "phase == 'after_reason' && output.n > 1"}, `);
    expect([saga.status, saga.notices.map(({ event }) => event)]).toEqual(['COMPENSATED POLICY_DENIED', ['ended']]);
  });

  test('that rejects undoes the step', async () => {
    expect((await reviewed()).decide('reject', 'a').ran).toEqual(['a', 'undo a']);
  });

  test('may edit the output, which later steps and facts then follow', async () => {
    const saga = (await reviewed('facts: {n: $.m}, ')).decide('approve', 'a', { output: { m: 5 } });
    expect([saga.row('b').output, saga.row('a').decisions[0].edited]).toEqual([{ n: 5 }, true]);
  });

  test('holds an edit to the schema and the policy', async () => {
    const saga = await reviewed('output_schema: {type: object}, policy: {cel: "output.n < 3"}, ');
    const edit = { row: 'a', actor: 'lee', output: { n: 3 } };
    expect(schemaForEdit(saga.saga, edit)).toEqual({ schema: { type: 'object' }, output: { n: 3 } });
    expect(saga.signal('approve', edit, 'n is wrong')).toBe('the edited output breaks the schema: n is wrong');
    expect(saga.signal('approve', edit)).toContain('the policy does not allow it');
    expect(saga.gate('a').output).toEqual({ n: 1 });
  });

  test('asks the others again after an edit, within the same deadline', async () => {
    const saga = (await reviewed('min_approvals: 2, approval_timeout_seconds: 60, ')).decide('approve', 'a');
    const { gate_id, expires_at } = saga.gate('a');
    saga.wait(10).decide('approve', 'a', { actor: 'sam', output: { n: 2 } });
    expect(saga.gate('a')).toMatchObject({ approvals: ['sam'], output: { n: 2 }, expires_at });
    expect(saga.attempt('approve', 'a', { gate_id })).toContain('is closed');
    expect(saga.decide('approve', 'a').row('b').output).toEqual({ n: 2 });
  });

  test('sends the step back with guidance, after its undo, as often as it allows', async () => {
    const saga = await reviewed('hitl_max_retries: 2, ');
    saga.decide('revise', 'a', { guidance: 'Shorter' }).decide('revise', 'a', { guidance: 'Kinder' });
    expect(saga.ran).toEqual(['a', 'undo a', 'a', 'undo a', 'a']);
    expect(saga.row('a').prompt).toMatch(/^Go.*\{"n":1\}.*Shorter.*Kinder$/s);
    expect(saga.attempt('revise', 'a', { guidance: 'Again' })).toContain('allows 2 revisions');
  });
});

test.each([
  ['"Go {{ .Answer }}"', 'Go red'],
  ['Go', 'Go\n\nA person was asked for more, and answered:\nred'],
])('the prompt %s gets the answer to needs_input once', async (prompt, expected) => {
  const saga = await start(
    steps(`id: a, prompt: ${prompt}, gates: [{field: ok, equals: false, action: needs_input}]`),
    {
      outcomes: { a: [done({ ok: false })] },
    },
  );
  expect(saga.decide('answer', 'a', { text: 'red' }).row('a').prompt).toBe(expected);
});

describe('a budget', () => {
  const endless = Array.from({ length: 9 }, () => [turn, tool(true)]).flat();

  test.each([
    ['max_turns: 2', 4, '2 turns'],
    ['max_tool_calls: 1', 3, '1 tool calls'],
    ['max_tokens: 150', 3, '150 tokens'],
    ['max_cost_usd: 0.5', 4, '$0.5'],
  ])('of %s stops the next move, is not retried, and undoes', async (cap, moves, spent) => {
    const keys = `retry: {max_attempts: 3}, ${UNDO}`;
    for (const [saga, whose] of [
      [await agent(`budget: {${cap}}, ${keys}`, endless), 'step'],
      [await agent(keys, endless, `budget: {${cap}}\n`), 'saga'],
    ]) {
      expect(saga.state.error).toEqual({
        code: 'BUDGET_EXCEEDED',
        message: `a: the ${whose}'s budget of ${spent} is spent`,
      });
      expect(saga.ran).toEqual([...Array(moves).fill('a'), 'undo a']);
    }
  });

  test('refuses an output whose last turn passed it', async () => {
    expect((await agent('budget: {max_tokens: 99}', done())).status).toBe('FAILED BUDGET_EXCEEDED');
    expect((await agent('budget: {max_tokens: 100}', done())).status).toBe('COMPLETED');
  });

  test('gives its last turn to only one of several parallel rows', async () => {
    const saga = await start(`budget: {max_turns: 2}\n${steps('id: e, foreach: [1, 2, 3], parallel: 3, prompt: Go')}`);
    expect([saga.status, saga.ran]).toEqual(['FAILED BUDGET_EXCEEDED', ['e[0]', 'e[1]']]);
  });

  test('of tokens stays spent across a resume', async () => {
    const saga = await agent('name: A', [turn, failed()], 'budget: {max_tokens: 100}\n');
    expect([saga.decide('resume').status, saga.ran.length]).toEqual(['FAILED BUDGET_EXCEEDED', 2]);
  });

  test("of a step's seconds is its time-out", async () => {
    const saga = await agent('budget: {max_wall_sec: 5}', timedOut());
    expect([saga.tasks[0].timeoutMs, saga.status]).toEqual([5000, 'FAILED BUDGET_EXCEEDED']);
  });

  test("of a saga's seconds stops running work, and starts again on a resume", async () => {
    const saga = (await agent('name: A', HOLD, `${PAUSE}budget: {max_wall_sec: 60}\n`)).wait(60);
    expect(saga.withdrawals).toEqual([true]);
    expect(saga.finish('a', turn).status).toBe('PAUSED BUDGET_EXCEEDED');
    expect([saga.decide('resume').wait(59).status, saga.wait(1).withdrawals]).toEqual(['RUNNING', [true, true]]);
  });
});
