import { resolve } from 'node:path';
import { Executor, type ExecutorOptions, type Log } from '../execute';
import { showScript } from '../expr';
import type { Entry, Job, Outcome, Task } from '../plan';
import { ANY, asJson, UNDO } from './cues';
import type { Attempt } from './driver';
import { SimulationError } from './error';
import { attemptOf, readOutcome, timedOut, type OutcomeCues, type OutcomeFunction } from './outcomes';

/** What may really run. Anything else needs an outcome. */
export interface RealWork extends Omit<ExecutorOptions, 'workdir'> {
  /** Starts and calls the MCP servers that steps name. */
  mcp?: boolean;
  models?: object;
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

/** Longer than a script takes to be killed. */
const GRACE_MS = 4000;

/** Ends each task as its script says, or else by running it, if that is allowed. */
export class Performer {
  private readonly executor: Executor;
  private readonly running = new Map<AbortController, Promise<unknown>>();

  constructor(
    private readonly outcomes: OutcomeCues,
    private readonly real: RealWork,
    private readonly logs: LogLine[],
  ) {
    this.executor = new Executor({ ...real, workdir: resolve(real.workdir ?? '.') });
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
    for (const controller of this.running.keys()) controller.abort();
    await Promise.allSettled(this.running.values());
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
      case 'reason':
        if (!models) return ['asks a model', 'models: {}'];
        return mcp || job.sources.length === 0 ? undefined : ['gives a model MCP tools', 'mcp: true'];
    }
  }

  private async run(task: Task, conversation?: Entry[]): Promise<Attempt> {
    const controller = new AbortController();
    const { signal } = controller;
    const log = this.logOf(task.row);
    // Temporal would hand over a copy, so a handler that changes its arguments must not change the saga's.
    const work = this.executor.execute({ ...task, job: asJson(task.job) }, { signal, log, conversation });
    const bounded = withDeadline(task, work, controller);
    this.running.set(controller, bounded);
    try {
      const outcome = await bounded;
      if (outcome.kind === 'unstarted')
        throw new SimulationError(`${task.row} needs ${outcome.lacking ?? 'a worker'}.`);
      if (!signal.aborted) return { outcome };
      return {
        outcome: { ...timedOut(task), output: 'output' in outcome ? outcome.output : undefined },
        ms: task.timeoutMs,
      };
    } finally {
      this.running.delete(controller);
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

/** Real work takes real time, so its time-out runs on the real clock. */
function withDeadline(task: Task, work: Promise<Outcome>, controller: AbortController): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    let timer = setTimeout(() => controller.abort(), Math.min(task.timeoutMs, 2 ** 31 - 1));
    controller.signal.addEventListener('abort', () => {
      clearTimeout(timer);
      const message = `${task.row} was told to stop, and is still running. Have it watch ctx.signal, or script it with { timeout: true }.`;
      timer = setTimeout(() => reject(new SimulationError(message)), GRACE_MS);
    });
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
