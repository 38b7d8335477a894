import { once } from 'node:events';
import { createServer } from 'node:http';
import { LLMock } from '@copilotkit/aimock';
import { addUsage } from '../../src/plan';
import { afterTest, newExecutor, quiet, setEnv, taskOf } from './support';

export const KEY = 'sk-stand-in-0123456789';

export const call = (name, args = {}) => ({ toolCalls: [{ name, arguments: JSON.stringify(args) }] });
export const submit = (output) => call('submit_output', output);
export const together = (...replies) => ({ toolCalls: replies.flatMap(({ toolCalls }) => toolCalls) });

/** Points every provider at one address. */
function modelEnv(url) {
  return {
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: url,
    OPENAI_API_KEY: KEY,
    OPENAI_BASE_URL: `${url}/v1`,
    SAGALOOP_LOCAL_BASE_URL: `${url}/v1`,
    SAGALOOP_MODEL: 'openai/gpt-4o-mini',
  };
}

/** OpenAI's formats have no mark for a failed call, so its provider wraps the text. */
const unwrapped = (result) => (/^\{"error":"/.test(result) ? JSON.parse(result).error : result);

/**
 * A model server on loopback. `script` lists the replies by turn, or is a function that gives the reply.
 * Whatever the wire format, requests are recorded in OpenAI's.
 */
export async function standIn(script) {
  const requests: any[] = [];
  const mock = new LLMock({ host: '127.0.0.1', port: 0, logLevel: 'silent' });
  mock.addFixture({
    match: {},
    async response(request) {
      const { messages } = request;
      // In the Responses format, each call of one reply is a message of its own.
      const turn = messages.filter(({ role }, at) => role === 'assistant' && messages[at - 1].role !== role).length;
      const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => unwrapped(content));
      const prompt = messages.find(({ role }) => role === 'user')?.content;
      requests.push({ ...request, turn, results, prompt });
      const reply = typeof script === 'function' ? await script(requests.at(-1)) : script[turn];
      const usage = { prompt_tokens: 1000, completion_tokens: 100, input_tokens: 1000, output_tokens: 100 };
      return reply.error ? reply : { usage, ...reply };
    },
  });
  const env = modelEnv(await mock.start());
  afterTest(() => mock.stop());
  setEnv(env);
  return { requests, env, url: mock.url };
}

/** For what only the wire shows. `answer` gets the parsed body, the response, and how many requests came before. */
export async function rawServer(answer) {
  const requests: any[] = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    requests.push({ body, headers: request.headers, url: request.url, at: Date.now() });
    const reply = await answer(body, response, requests.length - 1);
    if (!response.headersSent && !response.destroyed) {
      response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  afterTest(stop);
  const url = `http://127.0.0.1:${(server.address() as any).port}`;
  setEnv(modelEnv(url));
  return { requests, url, stop };
}

/** Plays the engine's part: makes move after move, each on its own copy of the conversation. */
export async function converse(agent = {}, given: any = {}) {
  const { options, executor = newExecutor(options), sources = [], answers = [], priced, ...rest } = given;
  const { signal = new AbortController().signal, log = quiet, ...task } = rest;
  const entries: any[] = [{ role: 'prompt', text: 'Do the task.' }];
  const moves: any[] = [];
  for (;;) {
    const job = {
      kind: 'reason',
      agent: { tools: [], maxTurns: 30, ...agent },
      sources,
      entries: entries.length,
      priced,
    };
    const outcome = await executor.execute(taskOf(job, task), { signal, log, conversation: stored(entries) });
    moves.push(stored(outcome));
    entries.push(...(outcome.entries ?? []));
    if (outcome.kind === 'asked') entries.push({ role: 'answer', text: answers.shift() });
    else if (outcome.kind !== 'moved') break;
  }
  return {
    end: moves.at(-1),
    moves,
    results: entries.filter(({ role }) => role === 'tool'),
    usage: moves.reduce((sum, { usage }) => (usage ? addUsage(sum, usage) : sum), null),
  };
}

const stored = (value) => JSON.parse(JSON.stringify(value));
