import {
  messageOf,
  worksOf,
  type Action,
  type Entry,
  type Job,
  type Outcome,
  type Plan,
  type Step,
  type Task,
  type Work,
} from '../plan';
import { resolveSetting, type Setting } from './env';
import { failure } from './failure';
import { defineHandlers, handlerContext, runHandler, type HandlerDefinition, type Handlers, type Log } from './handler';
import { runMcp } from './mcp/commit';
import { McpPool } from './mcp/pool';
import { checkOutput } from './output';
import { Reasoner, type Model } from './reason';
import { runShell } from './shell';
import { Toolbox } from './tools/toolbox';

export interface ExecutorOptions {
  handlers?: Handlers;
  /** Allows `run` steps and the built-in tools. */
  shell?: boolean;
  /** Absolute. Scripts and tools work here unless a step says otherwise. */
  workdir: string;
  /** Models of the AI SDK, by the names that steps give in `model`. */
  models?: Record<string, Model>;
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
  private readonly reasoner: Reasoner;

  constructor(private readonly options: ExecutorOptions) {
    this.handlers = defineHandlers(options.handlers ?? {});
    this.pool = new McpPool(options.workdir);
    this.reasoner = new Reasoner(options.models ?? {}, new Toolbox(this.handlers, options.shell ?? false, this.pool));
  }

  async execute(task: Task, surroundings: Surroundings): Promise<Outcome> {
    const lacking = this.lacking(task.job);
    if (lacking) return { kind: 'unstarted', lacking };
    let setting: Setting;
    try {
      setting = resolveSetting(task, this.options.workdir);
    } catch (thrown) {
      return failure(messageOf(thrown));
    }
    return checkOutput(task, await this.perform(task, setting, surroundings));
  }

  /** The names of the handlers that have no side effects. */
  readOnly(): string[] {
    return [...this.handlers].filter(([, handler]) => handler.readOnly).map(([name]) => name);
  }

  /** What this executor lacks to run a plan, a sentence each. Work for another task queue is not its concern. */
  lacks(plan: Plan): string[] {
    return worksOf(plan).flatMap(({ step, work }) =>
      work.taskQueue ? [] : this.shortfalls(plan, step, work).map((shortfall) => `step "${step.id}" ${shortfall}`),
    );
  }

  /** Ends the MCP connections, and the servers that were started for them. */
  async close(): Promise<void> {
    await this.pool.close();
  }

  private shortfalls(plan: Plan, step: Step, work: Work): string[] {
    const { action } = work;
    if (action.kind !== 'reason') {
      if (!this.lacking(action)) return [];
      return action.kind === 'handler'
        ? [`calls "${action.name}", and there is no such handler`]
        : ['runs a script, which needs "shell: true"'];
    }
    const sources = (action.worker && plan.workers?.[action.worker]?.toolSources) || [];
    const capped = work === step && (step.budget?.costUsd ?? plan.budget?.costUsd) !== undefined;
    const unpriced = capped && this.reasoner.unpriced(action.agent);
    const needs = this.reasoner.lacking(action.agent, sources).map((lacking) => `needs ${lacking}`);
    return unpriced ? [...needs, `has a cost cap, but ${unpriced}`] : needs;
  }

  private lacking(work: Action | Job): string | undefined {
    if (work.kind === 'handler' && !this.handlers.has(work.name)) return `the handler "${work.name}"`;
    if (work.kind === 'reason' && 'sources' in work) return this.reasoner.lacking(work.agent, work.sources)[0];
    return work.kind === 'shell' && !this.options.shell ? 'the option "shell: true"' : undefined;
  }

  private async perform(task: Task, setting: Setting, surroundings: Surroundings): Promise<Outcome> {
    const { job } = task;
    const { signal, log, conversation = [] } = surroundings;
    const handler = job.kind === 'handler' && this.handlers.get(job.name);
    if (handler) return runHandler(handler, job, handlerContext(task, setting, signal, log), setting.mask);
    switch (job.kind) {
      case 'shell':
        return runShell(task, job, setting, signal);
      case 'mcp':
        return runMcp(job, task.key, this.pool, setting.mask, signal);
      case 'reason':
        return this.reasoner.move(conversation, { task: { ...task, job }, setting, signal, log });
      default:
        return { kind: 'unstarted', lacking: `${job.kind} steps` };
    }
  }
}
