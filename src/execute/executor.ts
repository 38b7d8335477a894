import {
  messageOf,
  sagaError,
  worksOf,
  type Action,
  type Entry,
  type Job,
  type Outcome,
  type Plan,
  type Task,
} from '../plan';
import { resolveSetting, type Setting } from './env';
import { defineHandlers, handlerContext, runHandler, type HandlerDefinition, type Handlers, type Log } from './handler';
import { runMcp } from './mcp/commit';
import { McpPool } from './mcp/pool';
import { checkOutput } from './output';
import { runShell } from './shell';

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
  private readonly pool: McpPool;

  constructor(private readonly options: ExecutorOptions) {
    this.handlers = defineHandlers(options.handlers ?? {});
    this.pool = new McpPool(options.workdir);
  }

  async execute(task: Task, surroundings: Surroundings): Promise<Outcome> {
    const lacking = this.lacking(task.job);
    if (lacking) return { kind: 'unstarted', lacking };
    let setting: Setting;
    try {
      setting = resolveSetting(task, this.options.workdir);
    } catch (thrown) {
      return { kind: 'failed', effect: 'none', error: sagaError('STEP_FAILED', messageOf(thrown)) };
    }
    return checkOutput(task, await this.perform(task, setting, surroundings));
  }

  /** The names of the handlers that have no side effects. */
  readOnly(): string[] {
    return [...this.handlers].filter(([, handler]) => handler.readOnly).map(([name]) => name);
  }

  /** What this executor lacks to run a plan, a sentence each. Work for another task queue is not its concern. */
  lacks(plan: Plan): string[] {
    return worksOf(plan).flatMap(({ step, work: { action, taskQueue } }) => {
      if (taskQueue || !this.lacking(action)) return [];
      return action.kind === 'handler'
        ? [`step "${step.id}" calls "${action.name}", and there is no such handler`]
        : [`step "${step.id}" runs a script, which needs "shell: true"`];
    });
  }

  async close(): Promise<void> {
    await this.pool.close();
  }

  private lacking(work: Action | Job): string | undefined {
    if (work.kind === 'handler' && !this.handlers.has(work.name)) return `the handler "${work.name}"`;
    return work.kind === 'shell' && !this.options.shell ? 'the option "shell: true"' : undefined;
  }

  private async perform(task: Task, setting: Setting, { signal, log }: Surroundings): Promise<Outcome> {
    const { job } = task;
    const handler = job.kind === 'handler' && this.handlers.get(job.name);
    if (handler) return runHandler(handler, job, handlerContext(task, setting, signal, log), setting.mask);
    if (job.kind === 'shell') return runShell(task, job, setting, signal);
    if (job.kind === 'mcp') return runMcp(job, task.key, this.pool, setting.mask, signal);
    return { kind: 'unstarted', lacking: `${job.kind} steps` };
  }
}
