import { schemaProblem } from '../expr/schema';
import { byteSize, isObject, LIMITS, sagaError, type Outcome, type Task } from '../plan';

/** Refuses a result that is too large, or that breaks the step's schema. */
export function checkOutput(
  { job, outputSchema, undo }: Pick<Task, 'job' | 'outputSchema' | 'undo'>,
  outcome: Outcome,
): Outcome {
  if (outcome.kind !== 'completed') return outcome;
  const { output, ...rest } = outcome;
  const bytes = byteSize(output);
  if (bytes > LIMITS.valueBytes) {
    // Nothing reads an undo's output, and to refuse it would repeat the undo.
    if (undo) return { ...rest, output: job.kind === 'shell' && isObject(output) ? { ok: output.ok === true } : {} };
    const error = sagaError('PAYLOAD_TOO_LARGE', `the output is ${bytes} bytes, and the limit is 1 MiB`);
    return { ...rest, kind: 'failed', effect: 'refused', error };
  }
  // The schema describes success. A script that exits non-zero has made no claim to it.
  if (!outputSchema || (job.kind === 'shell' && isObject(output) && output.ok === false)) return outcome;
  const problem = schemaProblem(outputSchema, output, 'output');
  return problem
    ? { ...outcome, kind: 'failed', effect: 'refused', error: sagaError('OUTPUT_INVALID', problem) }
    : outcome;
}
