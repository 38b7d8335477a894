import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { call, converse, KEY, rawServer, standIn, submit } from './model';
import { failed, newExecutor, quiet, setEnv, until } from './support';

const ANTHROPIC = 'anthropic/claude-sonnet-4-5';
const OPENAI = 'openai/gpt-4o-mini';

const completion = (message, more = {}) => ({ choices: [{ index: 0, message, finish_reason: 'stop' }], ...more });
const message = (content, more = {}) => ({
  type: 'message',
  content,
  stop_reason: 'end_turn',
  usage: { input_tokens: 10, output_tokens: 1 },
  ...more,
});
const hello = (model) =>
  model === ANTHROPIC ? message([{ type: 'text', text: 'Hi.' }]) : completion({ content: 'Hi.' });

describe.each([ANTHROPIC, OPENAI])('%s', (model) => {
  test.each(
    [
      [401, `Incorrect API key provided: ${KEY.slice(0, 9)}***`, /did not accept the key in \w+_API_KEY \(HTTP 401\)$/],
      [404, 'model not found', /is unknown at its endpoint \(HTTP 404\): model not found/],
      [400, 'prompt is too long: 215400 tokens > 200000 maximum', /cannot take a conversation this long/],
      [400, "This model's maximum context length is 16385 tokens.", /cannot take a conversation this long/],
      [429, 'You exceeded your quota', /has no quota left/, 'insufficient_quota'],
    ].map((row) => [row]),
  )('a fault that waiting cannot mend is named, and not tried again: %j', async ([status, text, cause, type]) => {
    const { requests } = await standIn(() => ({ status, error: { message: text, type } }));
    expect((await converse({ model })).end).toMatchObject(failed('none', cause));
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['length', /was cut off/],
    [model === ANTHROPIC ? 'refusal' : 'content_filter', /refused to answer/],
  ])(
    'a reply that ends with %s fails the step, runs none of its calls, and is paid for',
    async (finishReason, cause) => {
      await standIn([{ ...submit({ ok: true }), finishReason }]);
      expect((await converse({ model })).end).toMatchObject({
        ...failed('none', cause),
        usage: { input_tokens: 1000 },
      });
    },
  );

  test('a dropped connection, a cut body, a 5xx and a 429 are tried again, no sooner than Retry-After', async () => {
    const now = { 'retry-after': '0' };
    const faults = [
      (response) => response.destroy(),
      (response) => response.writeHead(200, { 'content-length': 99, ...now }).write('{"a', () => response.destroy()),
      (response) => response.writeHead(529, now).end(),
      (response) => response.writeHead(429, { 'retry-after': '1' }).end(),
    ];
    const { requests } = await rawServer((_, response, index) => faults[index]?.(response) ?? hello(model));
    const { end } = await converse({ model, simple: true });
    expect(end).toMatchObject({ output: { summary: 'Hi.' }, usage: { turns: 1 } });
    expect(requests).toHaveLength(5);
    expect(requests[4].at - requests[3].at).toBeGreaterThanOrEqual(990);
  });

  test('errors and logs hold neither the key nor the address', async () => {
    const { url, requests } = await rawServer((_, response) => {
      const error = { type: 'api_error', message: `${KEY} failed at ${url}/v1 on ${new URL(url).host}` };
      response.writeHead(500, { 'retry-after-ms': '1' }).end(JSON.stringify({ type: 'error', error }));
    });
    const warn = jest.fn();
    const { end } = await converse({ model }, { log: { ...quiet, warn } });
    expect(end).toMatchObject(failed('none', /\(HTTP 500\): \*\*\* failed at .* \(tried 7 times\)$/));
    expect(warn).toHaveBeenCalledTimes(6);
    expect(JSON.stringify([end, warn.mock.calls])).not.toMatch(/sk-stand|127\.0/);
    expect(JSON.stringify(requests[0].headers)).toContain(KEY);
  });
});

test('a wait that would pass the time-out fails at once with its cause', async () => {
  const later = new Date(Date.now() + 3_600_000).toUTCString();
  await rawServer((_, response) => response.writeHead(429, { 'retry-after': later }).end());
  expect((await converse()).end).toMatchObject(failed('none', /rate limited .*to wait 3\d{3} s/));
  (await rawServer(() => ({}))).stop();
  expect((await converse({}, { timeoutMs: 100 })).end).toMatchObject(
    failed('none', /connection failed \(ECONNREFUSED\)/),
  );
});

test('an abort hangs up on the model', async () => {
  const stop = new AbortController();
  let closed = false;
  await rawServer((_, response) => {
    response.on('close', () => (closed = true)).writeHead(200);
    stop.abort();
  });
  expect((await converse({}, { signal: stop.signal })).end).toMatchObject(failed('none', /stopped/));
  await until(() => closed);
});

test("OpenAI's refusal is quoted", async () => {
  await rawServer(() => completion({ content: null, refusal: 'I cannot help with that.' }));
  expect((await converse()).end).toMatchObject(failed('none', /refused to answer: I cannot help with that/));
});

test('Anthropic is asked to cache, gets its reasoning back signed, and cached tokens are priced as such', async () => {
  const thinking = { type: 'thinking', thinking: 'Hm.', signature: 'signed' };
  const usage = {
    input_tokens: 0,
    cache_read_input_tokens: 10_000,
    cache_creation_input_tokens: 1000,
    output_tokens: 0,
  };
  const { requests } = await rawServer((_, __, turn) =>
    message([thinking, { type: 'tool_use', id: `t${turn}`, name: 'submit_output', input: turn ? { ok: true } : {} }], {
      usage,
    }),
  );
  const { end } = await converse({ model: ANTHROPIC });
  const { url, body } = requests[1];
  expect(url).toBe('/v1/messages');
  expect(body.system[0].cache_control).toEqual({ type: 'ephemeral' });
  expect(body.messages).toMatchObject([
    { role: 'user' },
    { role: 'assistant', content: [thinking, { type: 'tool_use', id: 't0' }] },
    { role: 'user', content: [{ tool_use_id: 't0', is_error: true, cache_control: { type: 'ephemeral' } }] },
  ]);
  expect(end.usage).toMatchObject({ input_tokens: 11_000, cost_usd: expect.closeTo(0.003 + 0.00375, 8) });
});

test('a server that counts no tokens still spends the budget, at no known cost', async () => {
  await rawServer(() => completion({ content: 'x'.repeat(4000) }));
  const { usage } = await converse({ simple: true });
  expect(usage.output_tokens).toBeGreaterThanOrEqual(1000);
  expect(usage.cost_usd).toBeNull();
  expect((await converse({ simple: true }, { priced: true })).end).toMatchObject(
    failed('none', /no usable token counts/),
  );
});

test('a cost cap on a model with no price is refused before any call', async () => {
  const { requests } = await standIn([]);
  const { end } = await converse({ model: 'local/gpt-4o' }, { priced: true });
  expect([end, requests]).toMatchObject([failed('none', /"local\/gpt-4o" has no known price/), []]);
});

test('a model of the AI SDK, old or new, is used by the name that the worker gave it', async () => {
  const { url, requests } = await standIn([call('_submit', { ok: true })]);
  const current = createOpenAICompatible({ name: 'mine', baseURL: `${url}/v1` })('big');
  const older = {
    specificationVersion: 'v2',
    provider: 'mine',
    modelId: 'old',
    doGenerate: async (options) => ({
      content: (await current.doGenerate(options)).content,
      finishReason: 'tool-calls',
      usage: { inputTokens: 7, outputTokens: 3 },
    }),
  };
  const options = { models: { current, older } };
  expect((await converse({ model: 'current' }, { options })).end.output).toEqual({ ok: true });
  expect((await converse({ model: 'older' }, { options })).end).toMatchObject({
    output: { ok: true },
    usage: { input_tokens: 7 },
  });
  expect(requests[0].model).toBe('big');
  expect(() => newExecutor({ models: { gateway: 'openai/gpt-4o' } })).toThrow('Model "gateway" must be');
});

test.each([
  [{}, { SAGALOOP_MODEL: '' }, /set SAGALOOP_MODEL/],
  [{ model: 'constructor' }, {}, /"constructor", which is none of anthropic\/NAME/],
  [{ model: ANTHROPIC }, { ANTHROPIC_API_KEY: undefined }, /ANTHROPIC_API_KEY/],
  [{ model: 'local/x' }, { SAGALOOP_LOCAL_BASE_URL: undefined }, /address in SAGALOOP_LOCAL_BASE_URL/],
  [{ tools: ['read'] }, {}, /"shell: true", for the tool "read"/],
  [{ tools: ['plain'] }, {}, /a handler "plain" with a schema/],
])('a worker says what it lacks for %j, at its start and when asked to run it', async (agent, env, lacking) => {
  await standIn([]);
  setEnv(env);
  const executor = newExecutor({ handlers: { plain() {} } });
  const step = { id: 'think', action: { kind: 'reason', agent: { tools: [], ...agent } } };
  expect(executor.lacks({ nodes: [{ body: [step] }] } as any)).toEqual([expect.stringMatching(lacking)]);
  expect((await converse(agent, { executor })).end).toEqual({
    kind: 'unstarted',
    lacking: expect.stringMatching(lacking),
  });
});
