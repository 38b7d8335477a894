import { once } from 'node:events';
import { constants } from 'node:os';

export const STOPPING = '\nStopping once running steps finish. Ctrl-C again stops them now.';

export interface Interruption {
  /** Aborts at the first SIGINT or SIGTERM. The second ends the process at once. */
  signal: AbortSignal;
  /** Resolves then, with the exit code that a shell expects after that signal. */
  exitCode: Promise<number>;
}

export function interruption(): Interruption {
  const controller = new AbortController();
  const { signal } = controller;
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    const code = 128 + constants.signals[name];
    process.on(name, () => (signal.aborted ? process.exit(code) : controller.abort(code)));
  }
  return { signal, exitCode: once(signal, 'abort').then(() => signal.reason as number) };
}
