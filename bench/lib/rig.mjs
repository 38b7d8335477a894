// What every measurement needs: a scratch folder, a server, and workers in processes of their own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { createJiti } from 'jiti';

export const embedded = await createJiti(import.meta.url).import('../../src/worker/embedded');

export const MACHINE = `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`;

export const range = (length) => Array.from({ length }, (_, index) => index);
export const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.round(share * (numbers.length - 1))];
export const median = (numbers) => quantile(numbers, 0.5);
export const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function until(what, probe, { seconds = 60, every = 50 } = {}) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(every)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Waited ${seconds} s for ${what}.`);
}

/** Works through `items`, `width` at a time. */
export async function pool(items, width, work) {
  const queue = items.values();
  await Promise.all(
    range(width).map(async () => {
      for (const item of queue) await work(item);
    }),
  );
}

/** A folder that is deleted on exit. Objects among `files` are written as JSON, which is also YAML. */
export function scratch(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'sagaloop-bench-'));
  process.on('exit', () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return dir;
}

export async function startServer(options = {}) {
  const server = await embedded.startEmbeddedServer({ dataDir: scratch(), ...options });
  const connection = await Connection.connect({ address: server.address });
  return {
    address: server.address,
    client: new Client({ connection }),
    async stop() {
      await connection.close();
      await server.stop();
    },
  };
}

/** See worker.mjs for the settings. The worker ends with this process. */
export async function startWorker(settings) {
  const log = process.env.VERBOSE ? 'inherit' : 'ignore';
  const stdio = ['ignore', log, log, 'ipc'];
  const child = fork(join(import.meta.dirname, 'worker.mjs'), [JSON.stringify(settings)], { stdio });
  const exited = once(child, 'exit');
  const next = async () => {
    const [message] = await Promise.race([once(child, 'message'), exited]);
    if (message?.rss === undefined) throw new Error('A worker has exited. VERBOSE=1 shows its log.');
    return message;
  };
  await next();
  return {
    /** `rss` now, and its `peak`, in bytes. */
    memory: () => (child.send('memory'), next()),
    kill: (signal = 'SIGKILL') => (child.kill(signal), exited),
  };
}

/** What the handlers `act` and `undo` have logged, outside the engine. */
export function readEffects(dir) {
  const file = join(dir, 'effects.log');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => {
    const [kind, saga, row, key, time] = line.split(' ');
    return { kind, saga, row, key, seq: Number(key.split('-').at(-1)), time: Number(time) };
  });
}

/** Prints a claim with its verdict. One that does not hold fails the command. */
export function claim(holds, text) {
  console.log(`${holds ? 'ok  ' : 'FAIL'}  ${text}`);
  if (!holds) process.exitCode = 1;
}

process.on('SIGINT', () => process.exit(130));
