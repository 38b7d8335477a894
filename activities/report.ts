import { Context } from '@temporalio/activity';
import type { MetricCounter, MetricHistogram, MetricMeter } from '@temporalio/common';
import type { Log } from '../src/execute';
import type { Outcome, Task } from '../src/plan';

export function logOf({ sagaId, row: rowId, seq: forwardSeq, undo }: Task): Log {
  const { log } = Context.current();
  const at =
    (level: keyof Log): Log['info'] =>
    (message, fields) =>
      void log[level](message, { ...fields, sagaId, rowId, forwardSeq, ...(undo && { undo }) });
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** Logs and measures each task. */
export class Reporter {
  private readonly duration: MetricHistogram;
  private readonly tokens: MetricCounter;

  constructor(meter: MetricMeter) {
    this.duration = meter.createHistogram('sagaloop_step_duration', 'int', 'ms', 'The time that steps and undos take');
    this.tokens = meter.createCounter('sagaloop_tokens', undefined, 'The tokens that reason steps use');
  }

  report(task: Task, outcome: Outcome, ms: number, log: Log): void {
    const step = task.row.replace(/\[\d+\]/, '');
    this.duration.record(ms, { step, kind: task.job.kind, undo: task.undo ?? false, outcome: outcome.kind });
    if ('usage' in outcome && outcome.usage) {
      this.tokens.add(outcome.usage.input_tokens, { step, direction: 'input' });
      this.tokens.add(outcome.usage.output_tokens, { step, direction: 'output' });
    }
    if (outcome.kind === 'failed')
      log.warn('Row failed', { ms, code: outcome.error.code, cause: outcome.error.message });
  }
}
