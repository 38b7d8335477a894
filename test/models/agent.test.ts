import { byteSize, MiB } from '../../src/plan';
import { call, converse, KEY, standIn, submit, together } from './model';
import { bank, failed, setEnv, until } from './support';

const VERDICT = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };

function tools(...names) {
  const calls: any[] = [];
  const handlers = Object.fromEntries(
    names.map((name) => [
      name,
      {
        schema: { type: 'object', properties: { n: { type: 'integer' } } },
        readOnly: name === 'look',
        run(args, { idempotencyKey: key }) {
          calls.push({ name, args, key });
          if (args.fail) throw new Error('it broke');
          return { seen: args };
        },
      },
    ]),
  );
  return { calls, options: { handlers } };
}

describe.each(['anthropic/claude-sonnet-4-5', 'openai/gpt-4o-mini', 'openai-responses/gpt-4o-mini', 'local/llama3'])(
  '%s',
  (model) => {
    test('each move is one model call or one tool call, and returns only what it added', async () => {
      const { requests } = await standIn([
        together(call('look', { n: 1 }), call('act', { n: 2 })),
        submit({ ok: true }),
      ]);
      const agent = { model, tools: ['look', 'act'], system: 'Be brief.', temperature: 0 };
      const { moves, usage } = await converse(agent, { ...tools('look', 'act', 'unlisted'), outputSchema: VERDICT });
      expect(
        moves.map(({ kind, next, wrote, entries }) => [kind, next, wrote, entries.map(({ role }) => role)]),
      ).toEqual([
        ['moved', 'tool', undefined, ['model']],
        ['moved', 'tool', false, ['tool']],
        ['moved', 'model', true, ['tool']],
        ['completed', undefined, undefined, []],
      ]);
      expect(moves[3].output).toEqual({ ok: true });
      expect(requests[0].tools.map((tool) => tool.function.name)).toEqual(['look', 'act', 'submit_output']);
      expect(requests[0].tools[2].function.parameters).toEqual(VERDICT);
      expect(requests[0].messages[0].content).toMatch(/^Be brief\./);
      expect(requests[0].temperature).toBe(0);
      expect(requests[1].results).toEqual(['{"seen":{"n":1}}', '{"seen":{"n":2}}']);
      const cost = { anthropic: 0.009, local: null }[model.split('/')[0]];
      expect(usage).toEqual({
        turns: 2,
        tool_calls: 2,
        input_tokens: 2000,
        output_tokens: 200,
        cost_usd: cost === null ? null : expect.closeTo(cost ?? 0.00042, 8),
      });
    });

    test('an answer continues the conversation, and what was asked for before it does not run', async () => {
      const { calls, options } = tools('act');
      const asks = together(call('ask_human', { question: 'May I?' }), call('act'), submit({ ok: true }));
      const { requests } = await standIn([asks, call('_submit', { ok: false })]);
      const { moves, end } = await converse({ model, tools: ['ask_human', 'act'] }, { options, answers: ['No.'] });
      expect(moves[0]).toMatchObject({ kind: 'asked', question: 'May I?' });
      expect(requests[1].results).toEqual([
        'No.',
        expect.stringMatching(/^Not run/),
        expect.stringMatching(/^Not run/),
      ]);
      expect(calls).toEqual([]);
      expect(end.output).toEqual({ ok: false });
    });

    test('the simple adapter makes one call with no tools', async () => {
      const replies = ['Hello.', 'Here:\n```json\n{"ok": true}\n```', '{"ok": "yes"}'];
      const { requests } = await standIn(() => ({ content: replies.shift() }));
      const agent = { model, simple: true };
      expect((await converse(agent)).end.output).toEqual({ summary: 'Hello.' });
      expect((await converse(agent, { outputSchema: VERDICT })).end.output).toEqual({ ok: true });
      const { end } = await converse(agent, { outputSchema: VERDICT });
      expect(end).toMatchObject(failed('refused', /output.ok must be boolean/, 'OUTPUT_INVALID'));
      expect(requests.map((request) => request.tools)).toEqual([undefined, undefined, undefined]);
    });
  },
);

describe('a submission', () => {
  test('that breaks the schema goes back to the model three times, and then fails the step', async () => {
    const { requests } = await standIn(({ turn }) => submit({ ok: turn < 3 ? 'yes' : true }));
    expect((await converse({}, { outputSchema: VERDICT })).end.output).toEqual({ ok: true });
    expect(requests[1].results[0]).toContain('output.ok must be boolean');

    await standIn(() => submit({}));
    const { end, usage } = await converse();
    expect(end).toMatchObject(failed('refused', /after 3 corrections: .* at least one field/, 'OUTPUT_INVALID'));
    expect(usage.turns).toBe(4);
  });

  test('waits for the calls beside it, and is not taken if one of them fails', async () => {
    const { calls, options } = tools('act');
    await standIn([
      together(submit({ turn: 1 }), call('act', { fail: true })),
      together(submit({ turn: 2 }), call('act')),
    ]);
    const { end } = await converse({ tools: ['act'] }, { options });
    expect(calls).toHaveLength(2);
    expect(end).toMatchObject({ output: { turn: 2 }, wrote: true, entries: [{ role: 'tool', name: 'act' }] });
  });

  test('is asked for when the model only talks, though not for ever', async () => {
    const { requests } = await standIn([{ content: '{"ok": false}' }, submit({ ok: true })]);
    expect((await converse()).end.output).toEqual({ ok: true });
    expect(requests.map((request) => request.tool_choice)).toEqual(['auto', 'required']);

    await standIn(() => ({ content: '' }));
    const { end, usage } = await converse();
    expect([end, usage.turns]).toMatchObject([failed('none', /did not call submit_output/), 4]);
  });

  test('is checked against the parts of a schema that providers refuse', async () => {
    const { requests } = await standIn([submit({ c: 1 }), submit({ b: 1 })]);
    const { end } = await converse({}, { outputSchema: { oneOf: [{ required: ['a'] }, { required: ['b'] }] } });
    expect(end.output).toEqual({ b: 1 });
    expect(requests[0].tools[0].function).toMatchObject({ description: expect.stringContaining('oneOf') });
    expect(requests[0].tools[0].function.parameters).toEqual({ type: 'object', properties: {} });
  });
});

test('a call that is not allowed never runs, and the model is told why', async () => {
  const { calls, options } = tools('act', 'look', 'unlisted');
  const refused = [
    call('unlisted'),
    call('ask_human', { question: 'May I?' }),
    call('look'),
    call('act', { line: 'git PUSH \t--force' }),
    call('act', { argv: ['git', 'push', '--force'] }),
    call('act', { nested: { line: 'echo "hi"' } }),
    call('act', { n: 'one' }),
    { toolCalls: [{ name: 'act', arguments: '{"n": ' }] },
  ];
  await standIn([together(...refused, call('act', { line: 'git push' })), submit({ ok: true })]);
  const guardrails = [{ deny: 'look' }, { deny: 'act', argsContain: ['push --force', 'echo "hi"'], reason: 'never' }];
  const { results } = await converse({ tools: ['act', 'look'], guardrails }, { options });
  expect(calls.map(({ args }) => args)).toEqual([{ line: 'git push' }]);
  expect(results.filter((result) => result.failed).map(({ result }) => result)).toEqual([
    'There is no tool "unlisted" in this step. You have: act, look, submit_output.',
    expect.stringContaining('There is no tool "ask_human"'),
    'Denied: a guardrail forbids this call',
    ...Array(3).fill('Denied: never'),
    'Not run: arguments.n must be integer',
    'Not run: the arguments must be one JSON object.',
  ]);
});

test('max_turns ends a conversation, and leaves an undo its other attempts', async () => {
  const { requests } = await standIn(() => call('look'));
  const agent = { tools: ['look'], maxTurns: 3 };
  expect((await converse(agent, tools('look'))).end).toMatchObject(failed('none', /in 3 turns/, 'BUDGET_EXCEEDED'));
  expect(requests).toHaveLength(3);
  expect((await converse(agent, { ...tools('look'), undo: true })).end).toMatchObject(failed('none', /in 3 turns/));
});

test('each call has its own key, which the same call has again in another attempt, and no other call has', async () => {
  const keysOf = async (task, ...args) => {
    const { calls, options } = tools('act');
    await standIn([...args.map((each) => call('act', each)), submit({ ok: true })]);
    await converse({ tools: ['act'] }, { options, ...task });
    return calls.map(({ key }) => key);
  };
  const first = await keysOf({}, { n: 1, m: 1 }, { n: 1, m: 1 }, { n: 2 });
  const [other, same] = await keysOf({ attempt: 2 }, { n: 3 }, { m: 1, n: 1 });
  const [otherRow] = await keysOf({ key: 'key-2' }, { n: 2 });
  expect(same).toBe(first[0]);
  expect(new Set([...first, other, otherRow]).size).toBe(5);
});

test('a tool that is stopped is waited for, and leaves no result for the next worker to trust', async () => {
  await standIn([call('act')]);
  const stop = new AbortController();
  let over = false;
  const run = async () => {
    stop.abort();
    await new Promise((resolve) => setTimeout(resolve, 50));
    over = true;
    throw new Error('aborted');
  };
  const { end } = await converse(
    { tools: ['act'] },
    { options: { handlers: { act: { schema: {}, run } } }, signal: stop.signal },
  );
  expect([end, over]).toMatchObject([{ ...failed('unknown', /stopped/), wrote: true, entries: [] }, true]);
});

test("a tool's result holds no key of a provider and no value of the step's env", async () => {
  setEnv({ DB_PASSWORD: 'pw1' });
  const { requests } = await standIn([call('leak'), submit({ ok: true })]);
  const handlers = { leak: { schema: {}, run: (_, { env }) => ({ text: `${KEY} ${env.PASSWORD}` }) } };
  const facts = [{ tool: 'leak', into: 'leak', fields: { text: '$.text' } }];
  const env = { PASSWORD: [{ env: 'DB_PASSWORD' }] };
  const { end } = await converse({ tools: ['leak'], facts }, { options: { handlers }, env });
  expect(requests[1].results).toEqual(['{"text":"*** ***"}']);
  expect(end.facts).toEqual({ leak: { text: '*** ***' } });
});

test('a reply too large for history fails the step, and is still paid for', async () => {
  await standIn([call('act', { text: 'x'.repeat(2 * MiB) })]);
  const { end } = await converse({ tools: ['act'] }, tools('act'));
  expect(end).toMatchObject({ ...failed('none', /limit is 1 MiB/, 'PAYLOAD_TOO_LARGE'), usage: { turns: 1 } });
  expect(byteSize(end)).toBeLessThan(1000);
});

describe('MCP tools', () => {
  test('give facts from their last result, and tell the model of their failures', async () => {
    const { source, events } = await bank();
    const { requests } = await standIn(({ turn, tools: offered }) => {
      const wireName = offered[2].function.name;
      return [
        call('balance', { account: 'a' }),
        call('balance', { account: 'bcd' }),
        call('decline'),
        call(wireName),
        submit({ ok: true }),
      ][turn];
    });
    const facts = [
      { tool: 'balance', into: 'money', fields: { total: '$.total', none: '$.none' } },
      { tool: 'decline', into: 'declined', fields: { text: '$.text' } },
      { tool: 'pay', into: 'never', fields: { paid: '$.paid' } },
    ];
    const agent = { tools: ['balance', 'decline', 'ledger.entries/list', 'pay'], facts };
    const { end, moves } = await converse(agent, { sources: [source] });
    expect(end.facts).toEqual({ money: { total: 3, none: null } });
    expect(requests[0].tools[2].function.name).toMatch(/^[\w-]{1,64}$/);
    expect(requests[4].results.slice(2)).toEqual(['the card was declined', 'no entries']);
    expect(moves.flatMap(({ wrote }) => wrote ?? [])).toEqual([false, false, true, true]);
    expect(new Set(events('call').map(({ key }) => key)).size).toBe(4);
  });

  test('have a long result cut, and the model is told', async () => {
    const { requests } = await standIn([call('say', { text: '\u0001😀', times: 500_000 }), submit({ ok: true })]);
    const { moves } = await converse({ tools: ['say'] }, { sources: [(await bank()).source] });
    expect(byteSize(moves)).toBeLessThan(MiB / 2);
    expect(requests[1].results[0]).toMatch(/^[^\ufffd]*bytes omitted[^\ufffd]*too long, and its middle is left out/);
  });

  test('fail the step when a result is unknown, so that the model cannot send the call again', async () => {
    const { source, events } = await bank();
    await standIn(() => call('crash'));
    const { end } = await converse({ tools: ['crash'] }, { sources: [source] });
    expect(end).toMatchObject({ ...failed('unknown', /is unknown: it exited with 7/), wrote: true });
    expect(events('call')).toHaveLength(1);
  });

  test('are stopped with the step', async () => {
    const { source, events } = await bank();
    await standIn([call('slow', { ms: 50_000 })]);
    const stop = new AbortController();
    const talk = converse({ tools: ['slow'] }, { sources: [source], signal: stop.signal });
    await until(() => events('call').length);
    stop.abort();
    expect((await talk).end).toMatchObject(failed('unknown', /stopped/));
  });

  test('that are missing fail the step before the model is paid', async () => {
    const { requests } = await standIn([]);
    const sources = [(await bank()).source];
    expect((await converse({ tools: ['pay', 'pya'] }, { sources })).end).toMatchObject(failed('none', /tool "pya"/));
    expect((await converse({ tools: ['bash'] }, { sources })).end).toMatchObject(failed('none', /"shell: true"/));
    expect(requests).toEqual([]);
  });
});
