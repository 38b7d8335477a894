import { worksOf, type Entry, type Outcome, type Plan, type Task } from '../plan';
import { defineHandlers, handlerContext, runHandler, type HandlerDefinition, type Handlers, type Log } from './handler';
import { checkOutput } from './output';

export interface ExecutorOptions {
  handlers?: Handlers;
  /** Allows `run` steps and the built-in tools. */
  shell?: boolean;
  /** Absolute. Scripts and tools work here unless a step says otherwise. */
  workdir: string;
}

export interface Surroundings {
  /** On abort the work is stopped, and `execute` resolves only once it has. */
  signal: AbortSignal;
  log: Log;
  /** The conversation so far, for a reason job. */
  conversation?: Entry[];
}

/** Does the work of tasks. One serves a whole worker process. */
export class Executor {
  private readonly handlers: Map<string, HandlerDefinition>;

  constructor(private readonly options: ExecutorOptions) {
    this.handlers = defineHandlers(options.handlers ?? {});
  }

  async execute(task: Task, surroundings: Surroundings): Promise<Outcome> {
    return checkOutput(task, await this.perform(task, surroundings));
  }

  /** The names of the handlers that have no side effects. */
  readOnly(): string[] {
    return [...this.handlers].filter(([, handler]) => handler.readOnly).map(([name]) => name);
  }

  /** What this executor lacks to run a plan, a sentence each. Work for another task queue is not its concern. */
  lacks(plan: Plan): string[] {
    return worksOf(plan).flatMap(({ step, work: { action, taskQueue } }) =>
      !taskQueue && action.kind === 'handler' && !this.handlers.has(action.name)
        ? [`step "${step.id}" calls "${action.name}", and there is no such handler`]
        : [],
    );
  }

  async close(): Promise<void> {
    await Promise.resolve();
  }

  private async perform(task: Task, { signal, log }: Surroundings): Promise<Outcome> {
    const { job } = task;
    const handler = job.kind === 'handler' && this.handlers.get(job.name);
    if (handler) return runHandler(handler, job, handlerContext(task, signal, log));
    return { kind: 'unstarted', lacking: job.kind === 'handler' ? `the handler "${job.name}"` : `${job.kind} steps` };
  }
}
