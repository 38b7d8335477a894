import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/** An edit must not cut a running step short. */
const GRACE_SECONDS = 86_400;

/** Workers are processes, since only a new process loads the handlers afresh with all that they import. */
export class Workers {
  private readonly alive = new Set<ChildProcess>();

  private turn: Promise<unknown> = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly args: string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Starts a worker, and drains the others once it is ready. If it is not, it has said why, and they stay. */
  replace(): Promise<boolean> {
    const replaced = this.turn.then(() => this.stopped || this.start());
    this.turn = replaced;
    return replaced;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.turn;
    await Promise.all([...this.alive].map((worker) => (drain(worker), once(worker, 'exit'))));
  }

  private async start(): Promise<boolean> {
    const older = [...this.alive];
    const args = ['worker', ...this.args, '--shell', '--log-format', 'text', '--grace', `${GRACE_SECONDS}`];
    // Detached, it hears of a Ctrl-C only from here.
    const worker = fork(__filename, args, {
      env: { ...process.env, ...this.env },
      detached: true,
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    this.alive.add(worker.on('exit', () => this.alive.delete(worker)));
    const ready = await Promise.race([
      once(worker, 'message').then(() => true),
      once(worker, 'exit').then(() => false),
    ]);
    if (ready) for (const each of older) drain(each);
    return ready;
  }
}

function drain(worker: ChildProcess): void {
  // It may have ended already.
  worker.send('drain', () => undefined);
}
