import { Client, Connection } from '@temporalio/client';
import { buildSync } from 'esbuild';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEmbeddedServer } from '../../src/worker/embedded';

let root, dataDir;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'sagaloop-embedded-'));
  dataDir = join(root, "the user's dätä");
});
afterEach(() => rmSync(root, { recursive: true, force: true }));

const processes = () =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(root) && line.includes('start-dev'));
const servers = () => processes().filter((line) => !line.includes('sagaloop-keeper'));

async function withClient(address, use) {
  const connection = await Connection.connect({ address });
  try {
    return await use(new Client({ connection }));
  } finally {
    await connection.close();
  }
}

/** Another process that uses the data folder until it is killed. */
async function user() {
  const [{ text }] = buildSync({
    stdin: {
      contents: `require('./src/worker/embedded').startEmbeddedServer({ dataDir: process.argv[1] })
        .then(({ address }) => { console.log(address); setInterval(() => {}, 1000); });`,
      resolveDir: process.cwd(),
    },
    bundle: true,
    platform: 'node',
    packages: 'external',
    write: false,
  }).outputFiles;
  const child = spawn(process.execPath, ['-e', text, dataDir], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [line] = await once(child.stdout, 'data');
  return { address: String(line).trim(), kill: () => (child.kill('SIGKILL'), once(child, 'exit')) };
}

test('workflows survive a restart, for 30 days, in a folder that is private and ignored by git', async () => {
  const first = await startEmbeddedServer({ dataDir });
  await withClient(first.address, (client) => client.workflow.start('any', { taskQueue: 'q', workflowId: 'kept' }));
  await first.stop();
  expect(processes()).toEqual([]);

  const second = await startEmbeddedServer({ dataDir, ui: true });
  await withClient(second.address, async (client) => {
    expect((await client.workflow.getHandle('kept').describe()).status.name).toBe('RUNNING');
    const { config } = await client.workflowService.describeNamespace({ namespace: 'default' });
    expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(30 * 86400);
  });
  expect((await fetch(second.uiUrl)).status).toBe(200);
  await second.stop();

  expect(statSync(dataDir).mode & 0o077).toBe(0);
  execFileSync('git', ['init', '--quiet'], { cwd: root });
  expect(execFileSync('git', ['status', '--porcelain'], { cwd: root, encoding: 'utf8' })).toBe('');
});

test('processes that start at once share one server, which ends only with the last of them', async () => {
  const users = await Promise.all([user(), user(), user()]);
  expect(new Set(users.map(({ address }) => address)).size).toBe(1);
  expect(servers()).toHaveLength(1);

  const mine = await startEmbeddedServer({ dataDir });
  await Promise.all([users[0].kill(), users[1].kill()]);
  await mine.stop();
  await withClient(mine.address, (client) => client.workflowService.describeNamespace({ namespace: 'default' }));

  await users[2].kill();
  while (processes().length > 0) await sleep(20);
});

test('the server ends with its last user, though its folder was deleted', async () => {
  const only = await user();
  rmSync(dataDir, { recursive: true });
  await only.kill();
  for (let tries = 0; tries < 250 && processes().length > 0; tries++) await sleep(20);
  expect(processes()).toEqual([]);
});

test('a user that arrives as the last one leaves gets a working server', async () => {
  let server = await startEmbeddedServer({ dataDir });
  for (const delay of [0, 1, 3]) {
    [, server] = await Promise.all([server.stop(), sleep(delay).then(() => startEmbeddedServer({ dataDir }))]);
    await withClient(server.address, (client) => client.workflowService.describeNamespace({ namespace: 'default' }));
    expect(servers()).toHaveLength(1);
  }
  await server.stop();
});

test('settings replace the tuning, and the version check stays off', async () => {
  const server = await startEmbeddedServer({ dataDir, settings: [] });
  const [command] = servers();
  await server.stop();
  expect(command.match(/(?<=--dynamic-config-value )\S+/g)).toEqual(['frontend.enableServerVersionCheck=false']);
});

test('a port that is taken is refused by name', async () => {
  const squatter = createServer().listen(0, '127.0.0.1');
  await once(squatter, 'listening');
  const { port } = squatter.address();
  await expect(startEmbeddedServer({ dataDir, port })).rejects.toThrow(`cannot have port ${port}`);
  squatter.close();
});

test('a server that dies as it starts is reported in its own words', async () => {
  await (await startEmbeddedServer({ dataDir })).stop();
  for (const suffix of ['', '-wal'])
    writeFileSync(join(dataDir, 'temporal', `temporal.db${suffix}`), 'junk'.repeat(99));
  await expect(startEmbeddedServer({ dataDir })).rejects.toThrow(/did not start.*not a database/s);
  expect(processes()).toEqual([]);
});
