// An MCP server on the official SDK, with tools that misbehave on request. It appends what it is asked to the file $JOURNAL.
// Usage: node bank-server.mjs [stdio | PORT]. On a port it serves /mcp and /sse, and prints the port.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';

const note = (event) => appendFileSync(process.env.JOURNAL, `${JSON.stringify({ pid: process.pid, ...event })}\n`);
const say = (text) => ({ content: [{ type: 'text', text }] });

const TOOLS = {
  pay: (args) => ({ ...say('paid'), structuredContent: { paid: args.amount ?? 0 } }),
  refund: () => say('refunded'),
  say: ({ text, times = 1 }) => say(text.repeat(times)),
  balance: ({ account }) => say(JSON.stringify({ account, total: account.length })),
  decline: () => ({ ...say('the card was declined'), isError: true }),
  raise: ({ code }) => {
    throw new McpError(code, 'raised');
  },
  crash: () => {
    console.error('out of memory');
    process.exit(7);
  },
  // It does not heed a cancellation.
  slow: async ({ ms }, { signal }) => {
    signal.addEventListener('abort', () => note({ event: 'cancelled' }));
    await sleep(ms);
    return say('late');
  },
  whoami: (_, { requestInfo }) => {
    note({ event: 'identity', env: process.env, authorization: requestInfo?.headers.authorization });
    return say(`token ${requestInfo?.headers.authorization ?? process.env.TOKEN}`);
  },
  // From here on, only a signal to the whole group ends the server and its child.
  linger: () => {
    process.on('SIGTERM', () => {});
    setInterval(() => {}, 1000);
    return say(JSON.stringify({ pids: [process.pid, spawn('sleep', ['60'], { stdio: 'ignore' }).pid] }));
  },
  chatter: () => {
    process.stdout.write('starting up\n{"level":"info"}\n');
    return say('done');
  },
  'ledger.entries/list': () => say('no entries'),
};

function session() {
  const server = new Server({ name: 'bank', version: '1' }, { capabilities: { tools: {} } });
  server.oninitialized = () => note({ event: 'session' });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const from = Number(params?.cursor ?? 0);
    const names = Object.keys(TOOLS);
    const tools = names.slice(from, from + 3).map((name) => ({
      name,
      inputSchema: { type: 'object' },
      annotations: { readOnlyHint: name === 'balance' },
    }));
    return { tools, nextCursor: from + 3 < names.length ? String(from + 3) : undefined };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => {
    note({ event: 'call', name: params.name, args: params.arguments, key: params._meta['sagaloop/idempotency-key'] });
    return TOOLS[params.name](params.arguments, extra);
  });
  return server;
}

if (process.argv[2] === 'stdio') {
  process.stdin.on('end', () => setTimeout(note, 20, { event: 'farewell' }));
  session().connect(new StdioServerTransport());
} else {
  const sessions = new Map();
  const http = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    if (request.headers.authorization?.includes('wrong')) {
      return response.writeHead(403).end(`${request.headers.authorization} is not welcome`);
    }
    if (pathname === '/sse') {
      const transport = new SSEServerTransport('/messages', response);
      sessions.set(transport.sessionId, transport);
      return session().connect(transport);
    }
    const id = request.headers['mcp-session-id'] ?? searchParams.get('sessionId');
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    if (pathname === '/messages') return sessions.get(id).handlePostMessage(request, response);
    if (id) return sessions.get(id).handleRequest(request, response);
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (created) => sessions.set(created, transport),
    });
    await session().connect(transport);
    return transport.handleRequest(request, response);
  });
  http.listen(Number(process.argv[2]), '127.0.0.1', () => console.log(http.address().port));
}
