// A worker for one side of a measurement. With `dir` it serves those blueprints, and otherwise the hand-written
// workflows. Both have default options, and do the same work.
import { execFile } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { SagaPlugin } from 'sagaloop';

const { address, taskQueue = 'sagaloop', dir, plugin } = JSON.parse(process.argv[2]);
const tell = () => process.send({ rss: process.memoryUsage.rss(), peak: process.resourceUsage().maxRSS * 1024 });

const work = {
  read: async (args) => args,
  write: async (args) => args,
  stamp: async () => ({ at: performance.timeOrigin + performance.now() }),
  slow: async () => ({ began: await sleep(3000, Date.now()) }),
  produce: async ({ bytes }) => ({ blob: 'x'.repeat(bytes) }),
  async fail() {
    throw new Error('It fails on purpose.');
  },
};

const activities = {
  ...work,
  script: (text) => promisify(execFile)('bash', ['-e', '-c', text]),
  async connectAndCall(args) {
    const { Client } = await import('@modelcontextprotocol/client');
    const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
    const server = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');
    const client = new Client({ name: 'bench', version: '1' });
    await client.connect(new StdioClientTransport({ command: process.execPath, args: [server], stderr: 'ignore' }));
    return client.callTool({ name: 'echo', arguments: args }).finally(() => client.close());
  },
};

/** The effect lands half way through `ms`, so that a kill can come before or after it. */
const logged =
  (kind) =>
  async ({ key, ms = 0, fail = false, careless = false }, { sagaId, rowId, idempotencyKey, signal }) => {
    const pause = () => ms > 0 && sleep(ms / 2, undefined, careless ? {} : { signal });
    await pause();
    if (fail) await work.fail();
    appendFileSync(join(dir, 'effects.log'), `${kind} ${sagaId} ${rowId} ${key ?? idempotencyKey} ${Date.now()}\n`);
    await pause();
  };

const handlers = { ...work, read: { run: work.read, readOnly: true }, act: logged('act'), undo: logged('undo') };

process.on('disconnect', () => process.exit(1));
Runtime.install({ logger: new DefaultLogger('WARN') });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  ...(dir
    ? { plugins: [new SagaPlugin({ blueprints: dir, workdir: dir, shell: true, handlers, ...plugin })] }
    : { workflowsPath: join(import.meta.dirname, 'handwritten.mjs'), activities }),
});
process.on('message', tell);
tell();
await worker.run();
process.exit(0);
