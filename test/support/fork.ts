import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Resolves once the worker that `script` runs has sent its first message. */
export async function forkWorker(script, settings, options = {}) {
  const stdio = ['ignore', 'ignore', process.env.VERBOSE ? 'inherit' : 'ignore', 'ipc'];
  const child = fork(script, [JSON.stringify(settings)], { stdio, execArgv: [], ...options });
  const exited = once(child, 'exit');
  await Promise.race([
    once(child, 'message'),
    exited.then(([code]) => Promise.reject(new Error(`The worker exited with ${code}.`))),
  ]);
  return {
    child,
    async kill(signal = 'SIGKILL') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
