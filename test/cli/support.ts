import { spawn as spawnPty } from '@lydell/node-pty';
import { Terminal } from '@xterm/headless';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const ROOT = resolve(__dirname, '../..');
const BIN = join(ROOT, 'dist/cli.js');

export async function eventually(probe, describe = () => String(probe)) {
  for (const deadline = Date.now() + 40_000; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${describe()}`);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A webhook on loopback that turns its first `failures` requests away. */
export async function webhook(failures = 0) {
  const notices = [];
  const server = createServer(async (request, response) => {
    const notice = JSON.parse(Buffer.concat(await request.toArray()).toString());
    notices.push({ ...notice, authorization: request.headers.authorization });
    response.writeHead(notices.length > failures ? 204 : 503, { connection: 'close' }).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { notices, host: `127.0.0.1:${(server.address() as any).port}` };
}

export const unique = (name) => `${name}-${randomUUID().slice(0, 8)}`;

/** A folder in which the built CLI runs, against the suite's server unless `env` says otherwise. */
class Folder {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'sagaloop-cli-')));
  running = new Set();

  constructor(files = {}, env = {}) {
    // The developer's own settings must not point a test at a real server.
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(TEMPORAL_|SAGALOOP_(?!TEMPORAL_BIN)|npm_command|FORCE_COLOR|NO_COLOR|CI$)/.test(name),
    );
    this.env = {
      ...Object.fromEntries(inherited),
      TEMPORAL_ADDRESS: process.env.SAGALOOP_TEST_ADDRESS,
      TEMPORAL_CONFIG_FILE: join(this.dir, 'temporal.toml'),
      SAGALOOP_TASK_QUEUE: unique('cli'),
      SAGALOOP_ACTOR: 'lee',
      ...env,
    };
    for (const [path, text] of Object.entries(files)) this.write(path, text);
  }

  write(path, text) {
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, path), text);
  }

  has = (path) => existsSync(join(this.dir, path));
  read = (path) => (this.has(path) ? readFileSync(join(this.dir, path), 'utf8') : '');
  lines = (path) => this.read(path).split('\n').slice(0, -1);

  spawn(args, env = {}, program = [process.execPath, BIN]) {
    const child = spawn(program[0], [...program.slice(1), ...args], { cwd: this.dir, env: { ...this.env, ...env } });
    const command = { child, stdout: '', stderr: '', kill: (signal) => child.kill(signal) };
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => (command[stream] += text));
    }
    command.ended = once(child, 'close').then(([code]) => ({ code, stdout: command.stdout, stderr: command.stderr }));
    command.says = (pattern) =>
      eventually(
        () => pattern.exec(command.stderr),
        () => `${pattern} in:\n${command.stderr}`,
      );
    return this.track(command);
  }

  run = (...args) => this.spawn(args).ended;

  /** Runs a line that the CLI printed, as a shell would. */
  paste = (line) =>
    this.spawn([], {}, ['sh', '-c', line.replace('sagaloop', 'exec "$0" "$1"'), process.execPath, BIN]).ended;

  async json(...args) {
    const { code, stdout } = await this.run(...args, '--json');
    return { code, json: JSON.parse(stdout) };
  }

  /** Runs on a real pty. `screen` is what a person would see, with all that has scrolled off. */
  terminal(args, env = {}) {
    const size = { cols: 100, rows: 30 };
    const { buffer, write } = bound(new Terminal({ ...size, allowProposedApi: true }));
    const entries = Object.entries({ ...this.env, TERM: 'xterm-256color', ...env }).filter(([, value]) => value);
    const pty = spawnPty(process.execPath, [BIN, ...args], {
      ...size,
      cwd: this.dir,
      env: Object.fromEntries(entries),
    });
    const command = { raw: '', type: (keys) => pty.write(keys), kill: (signal) => pty.kill(signal) };
    pty.onData((text) => {
      command.raw += text;
      write(text);
    });
    command.screen = () =>
      Array.from({ length: buffer.active.length }, (_, y) => buffer.active.getLine(y).translateToString(true))
        .join('\n')
        .trimEnd();
    command.shows = (pattern) =>
      eventually(
        () => pattern.exec(command.screen()),
        () => `${pattern} on:\n${command.screen()}`,
      );
    command.ended = new Promise((done) => pty.onExit(({ exitCode }) => write('', () => done({ code: exitCode }))));
    return this.track(command);
  }

  track(command) {
    this.running.add(command);
    void command.ended.then(() => this.running.delete(command));
    return command;
  }

  async remove() {
    await Promise.all([...this.running].map((command) => (command.kill('SIGKILL'), command.ended)));
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

const bound = (terminal) => ({ buffer: terminal.buffer, write: terminal.write.bind(terminal) });

/** Makes folders that are removed, with whatever still runs in them, when the file's tests are over. */
export function folders() {
  const made = [];
  afterAll(() => Promise.all(made.map((folder) => folder.remove())));
  return (files, env) => made[made.push(new Folder(files, env)) - 1];
}

export const EMBEDDED = { TEMPORAL_ADDRESS: undefined, SAGALOOP_TASK_QUEUE: undefined };
