/**
 * Lets several processes share one server, which lives exactly as long as any of them needs it.
 *
 * The kernel does the counting, so nothing depends on a clean exit, a process id or a clock. Each life of the
 * server has a folder, `server-N`, with two named pipes in it:
 *
 * - `lease` is read by the server's processes and written by its users. With no reader, the server is gone.
 *   With no writer, its keeper sees the end of the input and stops it.
 * - `users` is read by each user, so that one that leaves can tell whether it was the last.
 *
 * Only the highest N counts, and only the process that creates N + 1 may start the next server.
 */
import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const { O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;
const POLL_MS = 10;

/**
 * A user may arrive just as the last one leaves. It greets the keeper and then looks for `closing`, while the keeper
 * writes `closing` and then looks for a greeting, so one of them always notices the other.
 *
 * The folder may have been deleted by then. A failed write would end the shell after `:`, and does not after `true`.
 *
 * The server is killed outright: SQLite has committed all that it acknowledged, and a polite stop takes seconds.
 */
const KEEPER = `
exec 3<&0
{ while cat >/dev/null; true >closing; read -r greeting; do rm closing; done; kill -KILL 0; } <&3 &
"$@"
kill -KILL 0
`;

export interface Endpoints {
  address: string;
  uiUrl?: string;
}

export interface Launch {
  command: string[];
  endpoints: Endpoints;
}

export class Lease {
  private readonly held: number[];

  private constructor(
    private readonly folder: string,
    writer: number,
  ) {
    this.held = [writer, fs.openSync(join(folder, 'users'), O_RDONLY | O_NONBLOCK)];
  }

  /** Joins the folder's server. If there is none, starts the one that `prepare` describes. */
  static async take(dataDir: string, prepare: () => Promise<Launch>): Promise<Lease> {
    for (; ; await sleep(POLL_MS)) {
      const latest = Math.max(0, ...lives(dataDir));
      const folder = folderOf(dataDir, latest);
      const writer = openIfRead(join(folder, 'lease'));
      if (writer === undefined) {
        const lease = Lease.launch(dataDir, latest + 1, await prepare());
        if (lease) return lease;
      } else if (greet(writer) && !fs.existsSync(join(folder, 'closing'))) {
        return new Lease(folder, writer);
      } else {
        fs.closeSync(writer);
      }
    }
  }

  /** Returns nothing if another process got there first. */
  private static launch(dataDir: string, life: number, { command, endpoints }: Launch): Lease | undefined {
    const draft = fs.mkdtempSync(join(dataDir, 'draft-'));
    const pipe = join(draft, 'lease');
    execFileSync('mkfifo', [pipe, join(draft, 'users')], { stdio: 'pipe' });
    fs.writeFileSync(join(draft, 'endpoints.json'), JSON.stringify(endpoints));
    // The first reader only lets the other two open without waiting for each other.
    const opener = fs.openSync(pipe, O_RDONLY | O_NONBLOCK);
    const writer = fs.openSync(pipe, O_WRONLY);
    const reader = fs.openSync(pipe, O_RDONLY);
    const log = fs.openSync(join(draft, 'log'), 'a');
    try {
      const folder = folderOf(dataDir, life);
      if (!renameIfFree(draft, folder) || Math.max(...lives(dataDir)) > life) {
        fs.closeSync(writer);
        return undefined;
      }
      const options = { cwd: folder, detached: true, stdio: [reader, log, log] };
      spawn('/bin/sh', ['-c', KEEPER, 'sagaloop-keeper', ...command], options).unref();
      for (const past of lives(dataDir).filter((each) => each < life)) remove(folderOf(dataDir, past));
      return new Lease(folder, writer);
    } finally {
      for (const descriptor of [opener, reader, log]) fs.closeSync(descriptor);
      remove(draft);
    }
  }

  endpoints(): Endpoints {
    return JSON.parse(fs.readFileSync(join(this.folder, 'endpoints.json'), 'utf8')) as Endpoints;
  }

  serverLives(): boolean {
    return hasReader(join(this.folder, 'lease'));
  }

  serverLog(): string {
    return fs.readFileSync(join(this.folder, 'log'), 'utf8');
  }

  /** If this was the last user, resolves once the server is gone. */
  async release(): Promise<void> {
    for (const descriptor of this.held.splice(0)) fs.closeSync(descriptor);
    while (this.serverLives() && !hasReader(join(this.folder, 'users'))) await sleep(POLL_MS);
  }
}

function lives(dataDir: string): number[] {
  return fs.readdirSync(dataDir).flatMap((name) => /^server-(\d+)$/.exec(name)?.slice(1).map(Number) ?? []);
}

function folderOf(dataDir: string, life: number): string {
  return join(dataDir, `server-${life}`);
}

function remove(folder: string): void {
  fs.rmSync(folder, { recursive: true, force: true });
}

function openIfRead(pipe: string): number | undefined {
  return unless(['ENXIO', 'ENOENT'], () => fs.openSync(pipe, O_WRONLY | O_NONBLOCK));
}

function hasReader(pipe: string): boolean {
  const writer = openIfRead(pipe);
  if (writer !== undefined) fs.closeSync(writer);
  return writer !== undefined;
}

function greet(writer: number): boolean {
  return unless(['EPIPE'], () => fs.writeSync(writer, '\n')) !== undefined;
}

function renameIfFree(from: string, to: string): boolean {
  return unless(['ENOTEMPTY', 'EEXIST'], () => (fs.renameSync(from, to), true)) ?? false;
}

/** The result of `act`, or nothing if it fails with one of these codes. */
function unless<T>(codes: string[], act: () => T): T | undefined {
  try {
    return act();
  } catch (thrown) {
    if (codes.includes((thrown as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw thrown;
  }
}
