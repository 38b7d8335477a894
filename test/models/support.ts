import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Executor } from '../../src/execute';

const BANK = join(__dirname, 'bank-server.mjs');

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function afterTest(cleanup) {
  cleanups.push(cleanup);
}

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sagaloop-models-')));
  afterTest(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function setEnv(values) {
  for (const [name, value] of Object.entries<string | undefined>(values)) {
    const assign = (to) => (to === undefined ? delete process.env[name] : (process.env[name] = to));
    const before = process.env[name];
    afterTest(() => assign(before));
    assign(value);
  }
}

export async function until(condition) {
  for (const deadline = Date.now() + 45_000; Date.now() < deadline; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Still false: ${condition}`);
}

/** A zombie runs no more, and some containers never reap one. */
export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}

export function newExecutor(options = {}) {
  const executor = new Executor({ workdir: scratch(), ...options });
  afterTest(() => executor.close());
  return executor;
}

export function failed(effect, message, code = 'STEP_FAILED') {
  return { kind: 'failed', effect, error: { code, message: expect.stringMatching(message) } };
}

export const quiet = { debug() {}, info() {}, warn() {}, error() {} };

export function taskOf(job, more = {}) {
  return { sagaId: 'saga-1', row: 'row', seq: 0, attempt: 1, key: 'key-1', timeoutMs: 60_000, job, ...more };
}

export function stdioSource(args, more = {}): any {
  return { name: 'bank', transport: 'stdio', command: process.execPath, args, env: {}, envInherit: [], ...more };
}

export function stopProcess(child) {
  if (child.exitCode !== null || child.signalCode !== null) return undefined;
  child.kill('SIGKILL');
  return once(child, 'exit');
}

/** The server of bank-server.mjs, over one transport. */
export async function bank(transport = 'stdio') {
  const JOURNAL = join(scratch(), 'journal');
  const events = (kind) =>
    (existsSync(JOURNAL) ? readFileSync(JOURNAL, 'utf8').trim().split('\n') : [])
      .filter(Boolean)
      .map((line) => JSON.parse(line))
      .filter(({ event }) => event === kind);
  if (transport === 'stdio') return { events, source: stdioSource([BANK, 'stdio'], { env: { JOURNAL } }) } as any;

  let child;
  let port = 0;
  const start = async () => {
    child = spawn(process.execPath, [BANK, String(port)], { env: { JOURNAL }, stdio: ['ignore', 'pipe', 'ignore'] });
    port = Number(String((await once(child.stdout, 'data'))[0]));
  };
  const stop = () => stopProcess(child);
  afterTest(stop);
  await start();
  const url = `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}`;
  return { events, start, stop, source: { name: 'bank', transport, url, headers: {} } };
}
