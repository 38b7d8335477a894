import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bank, failed, isRunning, newExecutor, quiet, scratch, setEnv, stdioSource, taskOf, until } from './support';

function caller(...sources) {
  const executor = newExecutor();
  const call = (tool, args = {}, { signal = new AbortController().signal, ...task }: any = {}): Promise<any> =>
    executor.execute(taskOf({ kind: 'mcp', tool, sources, arguments: args }, task), { signal, log: quiet });
  return Object.assign(call, { executor });
}

describe.each(['stdio', 'streamable_http', 'sse'])('over %s', (transport) => {
  test('commits share one session, and each is one call with its key', async () => {
    const { source, events } = await bank(transport);
    const call = caller(source);
    const outcomes = await Promise.all([1, 2, 3].map((amount) => call('pay', { amount }, { key: `key-${amount}` })));
    expect(outcomes).toEqual([1, 2, 3].map((paid) => ({ kind: 'completed', output: { paid } })));
    expect(await call('ledger.entries/list')).toEqual({ kind: 'completed', output: { text: 'no entries' } });
    const sent = events('call').map(({ args, key }) => `${args.amount} ${key}`);
    expect(sent.slice(0, -1).sort()).toEqual(['1 key-1', '2 key-2', '3 key-3']);
    expect(events('session')).toHaveLength(1);
  });

  test('a call whose server dies has an unknown effect and is not sent again, and the next reconnects', async () => {
    const { source, events, start, stop } = await bank(transport);
    const call = caller(source);
    const cause = transport === 'stdio' ? /unknown: it exited with 7: out of memory/ : /"crash" .* "bank" is unknown/;
    expect(await call('crash')).toEqual(failed('unknown', cause));
    await stop?.();
    await start?.();
    expect(await call('refund')).toMatchObject({ kind: 'completed' });
    expect(events('call').map(({ name }) => name)).toEqual(['crash', 'refund']);
  });

  test('a value from the environment reaches the server, and no outcome', async () => {
    setEnv({ BANK_TOKEN: 'hunter2', OTHER: 'not-for-the-server' });
    const { source, events } = await bank(transport);
    if (transport === 'stdio') source.env.TOKEN = 'Bearer ${ENV:BANK_TOKEN}';
    else source.headers.Authorization = 'Bearer ${ENV:BANK_TOKEN}';
    expect((await caller(source)('whoami')).output).toEqual({ text: 'token Bearer ***' });
    const [{ env, authorization }] = events('identity');
    expect(authorization ?? env.TOKEN).toBe('Bearer hunter2');
    expect(env.OTHER).toBeUndefined();
  });
});

describe.each(['streamable_http', 'sse'])('a remote server over %s', (transport) => {
  test('may restart between calls, and while it is down nothing takes effect or names its address', async () => {
    const { source, events, start, stop } = await bank(transport);
    setEnv({ BANK_URL: source.url });
    const call = caller({ ...source, url: '${ENV:BANK_URL}' });
    await call('pay');
    await stop();
    await start();
    expect(await call('pay')).toMatchObject({ kind: 'completed' });
    await stop();
    expect(await call('pay')).toEqual(
      failed('none', /^the MCP server "bank" is not available: [\w: ]+ \(ECONNREFUSED\)$/),
    );
    expect(events('call')).toHaveLength(2);
  });

  test('is waited for after an abort, so that its effect cannot land after an undo', async () => {
    const { source, events } = await bank(transport);
    const stop = new AbortController();
    const outcome = caller(source)('slow', { ms: 500 }, { signal: stop.signal });
    await until(() => events('call').length);
    stop.abort();
    expect(await outcome).toEqual({ kind: 'completed', output: { text: 'late' } });
  });

  test('that gives no answer after an abort is cancelled in the end, with an unknown effect', async () => {
    const { source, events } = await bank(transport);
    const stop = new AbortController();
    const outcome = caller(source)('slow', { ms: 50_000 }, { signal: stop.signal });
    await until(() => events('call').length);
    jest.useFakeTimers();
    stop.abort();
    jest.advanceTimersByTime(10_000);
    jest.useRealTimers();
    expect(await outcome).toEqual(failed('unknown', /it was stopped/));
    await until(() => events('cancelled').length);
  });

  test('that refuses a token is named, and the token is not', async () => {
    setEnv({ BANK_TOKEN: 'wrong-token' });
    const { source } = await bank(transport);
    const outcome = await caller({ ...source, headers: { Authorization: '${ENV:BANK_TOKEN}' } })('pay');
    expect(outcome).toEqual(failed('none', /"bank" is not available: .*403/));
    expect(outcome.error.message).not.toContain('wrong-token');
  });
});

test('the output is the structured content, else the text as JSON, else the text', async () => {
  const call = caller((await bank()).source);
  expect((await call('pay', { amount: 5 })).output).toEqual({ paid: 5 });
  expect((await call('say', { text: '[1, {"a": 2}]' })).output).toEqual([1, { a: 2 }]);
  expect((await call('say', { text: '{oops' })).output).toEqual({ text: '{oops' });
  expect((await call('chatter')).output).toEqual({ text: 'done' });
});

test('each way that a call fails says whether it may have taken effect', async () => {
  const call = caller((await bank()).source);
  expect(await call('decline')).toEqual(failed('none', /"decline" failed: the card was declined/));
  expect(await call('raise', { code: -32602 })).toEqual(failed('none', /raised/));
  expect(await call('raise', { code: -32603 })).toEqual(failed('unknown', /raised/));
  expect(await call('pya')).toEqual(failed('none', /has the tool "pya"\. They have: pay, refund/));
  expect(await call('say', { text: 'x', times: 2e6 })).toMatchObject({
    effect: 'refused',
    error: { code: 'PAYLOAD_TOO_LARGE' },
  });
  expect(await call('pay', {}, { outputSchema: { required: ['receipt'] } })).toMatchObject({
    effect: 'refused',
    output: { paid: 0 },
  });
  expect(await call('pay', {}, { signal: AbortSignal.abort() })).toEqual(failed('none', /stopped/));
});

test.each([
  [{ command: 'no-such-server' }, /"bank" is not available: its command "no-such-server" was not found/],
  [
    { args: ['-e', 'console.error("bad " + process.env.T); process.exit(2)'], env: { T: '${ENV:T}' } },
    /2: bad \*\*\*$/,
  ],
  [{ env: { T: '${ENV:UNSET_TOKEN}' } }, /needs UNSET_TOKEN, which is not set/],
  [{ transport: 'sse', url: '${ENV:T}', headers: {} }, /its "url" is not an http or https address$/],
])('a server that cannot start is named with the cause: %j', async (change, message) => {
  setEnv({ T: 'hunter2' });
  expect(await caller(stdioSource([], change))('pay')).toEqual(failed('none', message));
});

test('env_inherit passes on the variables that are set, and masks them', async () => {
  setEnv({ TOKEN: 'a-long-token', VERBOSE: 'e' });
  const { source, events } = await bank();
  const outcome = await caller({ ...source, envInherit: ['TOKEN', 'VERBOSE', 'UNSET_TOKEN'] })('whoami');
  expect(outcome.output).toEqual({ text: 'token ***' });
  expect(events('identity')[0].env).toMatchObject({ TOKEN: 'a-long-token', VERBOSE: 'e' });
});

test('an aborted call ends its stdio server before it resolves, and spares the calls of other rows', async () => {
  const { source, events } = await bank();
  const call = caller(source);
  const stop = new AbortController();
  const aborted = call('slow', { ms: 50_000 }, { signal: stop.signal });
  const other = call('slow', { ms: 700 });
  await until(() => events('call').length === 2);
  stop.abort();
  expect(await aborted).toEqual(failed('unknown', /it was stopped/));
  expect(isRunning(events('call')[0].pid)).toBe(false);
  expect(await other).toMatchObject({ kind: 'completed' });
  expect(await call('refund')).toMatchObject({ kind: 'completed' });
});

test('closing the executor ends its input to a server, and then a stubborn one with its children', async () => {
  const { source, events } = await bank();
  const call = caller(source);
  const { pids } = (await call('linger')).output;
  expect(pids.map(isRunning)).toEqual([true, true]);
  await call.executor.close();
  expect(pids.map(isRunning)).toEqual([false, false]);
  expect(events('farewell')).toHaveLength(1);
});

test('a tool comes from the first source that has it, here the reference filesystem server', async () => {
  const folder = scratch();
  const files = stdioSource([require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'), folder]);
  const call = caller((await bank()).source, files, stdioSource([], { command: 'never-started' }));
  const path = join(folder, 'note.txt');
  expect(await call('write_file', { path, content: 'héllo' })).toMatchObject({ kind: 'completed' });
  expect(readFileSync(path, 'utf8')).toBe('héllo');
  expect((await call('read_text_file', { path })).output).toEqual({ content: 'héllo' });
  expect(await call('read_text_file', { path: join(folder, 'none') })).toEqual(failed('none', /ENOENT/));
});

test('content that is not text is named and left out, with the reference everything server', async () => {
  const call = caller(stdioSource([require.resolve('@modelcontextprotocol/server-everything/dist/index.js'), 'stdio']));
  expect((await call('get-tiny-image')).output.text).toContain('[image/png, left out]');
  expect((await call('get-structured-content', { location: 'Chicago' })).output).toHaveProperty('temperature');
});
