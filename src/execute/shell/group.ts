import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

const TERM_WAIT_MS = 2000;
/** A killed process runs no more, but stays in its group until it is reaped, and some containers never reap. */
const KILL_WAIT_MS = 500;
const POLL_MS = 10;

/** Each line lists the groups that are running. Its input ends when the worker does, even under SIGKILL. */
const WATCHER = `trap '' HUP INT TERM
while read -r line; do running=$line; done
[ -z "$running" ] || kill -s KILL -- $running`;

const running = new Set<number>();
let watcher: Writable | undefined;

/** Starts a process that leads a group. The group is killed if this process ends before `release` is called. */
export function watched<Child extends { pid?: number }>(start: () => Child): { child: Child; release: () => void } {
  watcher ??= startWatcher();
  const child = start();
  const { pid } = child;
  if (pid) running.add(pid);
  report();
  return {
    child,
    release: () => {
      if (pid) running.delete(pid);
      report();
    },
  };
}

function report(): void {
  watcher?.write(`${[...running].map((pid) => -pid).join(' ')}\n`);
}

function startWatcher(): Writable {
  const child = spawn('/bin/sh', ['-c', WATCHER, 'sagaloop-watcher'], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const input = child.stdin;
  // The next script starts another, and tells it of every group.
  const forget = (): void => {
    if (watcher === input) watcher = undefined;
  };
  child.on('error', forget).on('exit', forget).unref();
  return input.on('error', forget);
}

export async function stopGroup(pid: number): Promise<void> {
  for (const [signal, waitMs] of [
    ['SIGTERM', TERM_WAIT_MS],
    ['SIGKILL', KILL_WAIT_MS],
  ] as const) {
    const deadline = performance.now() + waitMs;
    let alive = signalGroup(pid, signal);
    while (alive && performance.now() < deadline) {
      await sleep(POLL_MS);
      alive = signalGroup(pid, 0);
    }
    if (!alive) return;
  }
}

/** Says whether the group still has a member. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch (thrown) {
    return (thrown as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
