import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { messageOf } from '../../plan';
import type { Mask } from '../mask';
import { Capture } from './capture';
import { stopGroup, watched } from './group';

/** How long a background child, such as a `tee`, may go on writing once the process has exited. */
const LINGER_MS = 1000;

export interface ProcessOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  mask: Mask;
  signal: AbortSignal;
  /** An open file, which the process gets as descriptor 3. */
  file?: number;
}

export interface Streams {
  stdout: Capture;
  stderr: Capture;
}

export type ProcessResult =
  | ({ kind: 'exited'; exitCode: number } & Streams)
  /** By the abort signal, or by a signal from elsewhere. Its group is gone. */
  | ({ kind: 'stopped'; reason: string } & Streams)
  | { kind: 'unlaunched'; reason: string };

/** Runs a process in a session of its own, so that it can be stopped whole, and a terminal's Ctrl-C passes it by. */
export async function runProcess(command: string, args: string[], options: ProcessOptions): Promise<ProcessResult> {
  const { cwd, env, signal, file } = options;
  if (signal.aborted) return { kind: 'unlaunched', reason: 'it was stopped before it began' };
  let started;
  try {
    started = watched(() =>
      spawn(command, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe', file ?? 'ignore'] }),
    );
  } catch (thrown) {
    return unlaunched(command, thrown, options);
  }
  const { child, release } = started;
  if (!child.pid) return unlaunched(command, (await once(child, 'error'))[0], options);
  try {
    return await supervise(child, child.pid, options);
  } finally {
    release();
  }
}

async function supervise(child: ChildProcess, pid: number, { mask, signal }: ProcessOptions): Promise<ProcessResult> {
  const streams = { stdout: new Capture(mask), stderr: new Capture(mask) };
  child.stdout?.on('data', (chunk: Buffer) => streams.stdout.add(chunk));
  child.stderr?.on('data', (chunk: Buffer) => streams.stderr.add(chunk));
  const closed = once(child, 'close');
  let stopping: Promise<void> | undefined;
  const stop = (): void => void (stopping ??= stopGroup(pid));
  signal.addEventListener('abort', stop);
  const [exitCode, killer] = (await once(child, 'exit')) as [number | null, string | null];
  signal.removeEventListener('abort', stop);
  const { aborted } = signal;

  if (exitCode === null) stop();
  if (!(await settlesWithin(closed, LINGER_MS))) stop();
  await stopping;
  child.stdout?.destroy();
  child.stderr?.destroy();

  if (aborted) return { kind: 'stopped', reason: 'it was stopped', ...streams };
  if (exitCode === null) return { kind: 'stopped', reason: `it was killed by ${killer ?? 'a signal'}`, ...streams };
  return { kind: 'exited', exitCode, ...streams };
}

function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    // After a stall, timers fire before pipes are read. The immediate lets what is waiting be read first.
    const timer = setTimeout(() => setImmediate(resolve, false), ms);
    void promise.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

function unlaunched(command: string, thrown: unknown, { cwd, env, mask }: ProcessOptions): ProcessResult {
  const { code } = thrown as NodeJS.ErrnoException;
  // Node's own message for this quotes the value.
  const withNul = Object.keys(env).find((name) => env[name]?.includes('\0'));
  let reason = messageOf(thrown);
  if (withNul) reason = `env ${withNul} holds a NUL character`;
  else if (code === 'E2BIG') reason = 'its environment or command line is larger than the system allows';
  else if (code === 'ENOTDIR' || (code === 'ENOENT' && !statSync(cwd, { throwIfNoEntry: false }))) {
    reason = `its workdir ${cwd} is not a directory`;
  } else if (code === 'ENOENT') reason = `${command} was not found on its PATH`;
  return { kind: 'unlaunched', reason: mask.text(reason) };
}
