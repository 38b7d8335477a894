import { resolve } from 'node:path';
import { Executor, type ExecutorOptions, type Log } from '../execute';
import { showScript } from '../expr';
import type { Entry, Job, Task } from '../plan';
import { ANY, asJson, UNDO } from './cues';
import type { Attempt } from './driver';
import { SimulationError } from './error';
import { attemptOf, readOutcome, timedOut, type OutcomeCues, type OutcomeFunction } from './outcomes';
import { Running } from './running';

/** What may really run. Anything else needs an outcome. */
export interface RealWork extends Omit<ExecutorOptions, 'workdir' | 'models'> {
  /** Calls these models and no other; or with `true`, whichever a step names, with the keys in the environment. */
  models?: ExecutorOptions['models'] | boolean;
  /** Starts and calls the MCP servers that steps name. */
  mcp?: boolean;
  /** The default is the current directory. */
  workdir?: string;
}

/** One call of a handler's `ctx.log`. */
export interface LogLine {
  row: string;
  level: keyof Log;
  message: string;
  fields?: Record<string, unknown>;
}

/** Ends each task as its script says, or else by running it, if that is allowed. */
export class Performer {
  private readonly executor: Executor;
  private readonly running = new Set<Running>();

  constructor(
    private readonly outcomes: OutcomeCues,
    private readonly real: RealWork,
    private readonly logs: LogLine[],
  ) {
    const { handlers, shell, models, workdir = '.' } = real;
    this.executor = new Executor({
      handlers,
      shell,
      models: typeof models === 'object' ? models : {},
      workdir: resolve(workdir),
    });
  }

  readOnly(): string[] {
    return this.executor.readOnly();
  }

  perform(task: Task, conversation?: Entry[]): Attempt | Promise<Attempt> {
    const prefix = task.undo ? UNDO : '';
    let cue = this.outcomes.take(task.row, prefix);
    if (!cue) {
      const missing = this.missing(task.job);
      if (missing === undefined) return this.run(task, conversation);
      cue = this.outcomes.take(ANY, prefix);
      if (!cue) throw unscripted(task, missing);
    }
    return typeof cue === 'function' ? call(cue, task, conversation) : attemptOf(task, cue);
  }

  /** Leaves nothing running behind a simulation that has thrown. */
  async close(): Promise<void> {
    for (const work of this.running) work.stop();
    await Promise.allSettled([...this.running].map(({ outcome }) => outcome));
    await this.executor.close();
  }

  /** What a job does, and the option that would let it, unless it may run. */
  private missing(job: Job): [does: string, option?: string] | undefined {
    const { handlers = {}, shell, models, mcp } = this.real;
    switch (job.kind) {
      case 'handler':
        return Object.hasOwn(handlers, job.name) ? undefined : [`calls "${job.name}"`, `handlers: { ${job.name} }`];
      case 'activity':
        return [`runs the Temporal activity "${job.name}"`];
      case 'shell':
        return shell ? undefined : ['runs a script', 'shell: true'];
      case 'mcp':
        return mcp ? undefined : [`calls the MCP tool "${job.tool}"`, 'mcp: true'];
      case 'reason': {
        const name = job.agent.model ?? process.env.SAGALOOP_MODEL ?? '';
        if (models !== true && !Object.hasOwn(models || {}, name)) return ['asks a model', 'models: true'];
        return mcp || job.sources.length === 0 ? undefined : ['gives a model MCP tools', 'mcp: true'];
      }
    }
  }

  /** Real work takes real time, so its time-out runs on the real clock. */
  private async run(task: Task, conversation?: Entry[]): Promise<Attempt> {
    const { job, row, timeoutMs } = task;
    // Temporal would hand over a copy, so a handler that changes its arguments must not change the saga's.
    const copy = job.kind === 'handler' ? { ...task, job: { ...job, arguments: asJson(job.arguments) } } : task;
    const work = new Running(row, timeoutMs, (signal) =>
      this.executor.execute(copy, { signal, log: this.logOf(row), conversation }),
    );
    this.running.add(work);
    try {
      const outcome = await work.outcome;
      if (outcome.kind === 'unstarted') throw new SimulationError(`${row} needs ${outcome.lacking ?? 'a worker'}.`);
      return work.stopped ? { outcome: { ...outcome, ...timedOut(task) }, ms: timeoutMs } : { outcome };
    } finally {
      work.dispose();
      this.running.delete(work);
    }
  }

  private logOf(row: string): Log {
    const at =
      (level: keyof Log): Log['info'] =>
      (message, fields) =>
        void this.logs.push({ row, level, message, ...(fields && { fields }) });
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  }
}

function unscripted({ row, undo }: Task, [does, option]: [string, string?]): SimulationError {
  const script = `Add outcomes: { '${undo ? UNDO : ''}${row}': { output: ... } }`;
  return new SimulationError(
    `${undo ? 'The undo of ' : ''}${row} ${does}, and no outcome is scripted. ${script}${option ? `, or run it with ${option}` : ''}.`,
  );
}

async function call(cue: OutcomeFunction, task: Task, conversation: Entry[] = []): Promise<Attempt> {
  const { row, attempt, key, job } = task;
  const [first] = conversation;
  const scripted: unknown = await cue({
    row,
    attempt,
    idempotencyKey: key,
    arguments: 'arguments' in job ? asJson(job.arguments) : {},
    ...(first?.role === 'prompt' && { prompt: first.text }),
    ...(job.kind === 'shell' && { script: showScript(job.script) }),
  });
  return attemptOf(task, readOutcome(scripted, `The outcome function of ${row}`));
}
