import { randomUUID } from 'node:crypto';
import { closeSync, openSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runnableScript } from '../../expr/script';
import { messageOf, sagaError, type Outcome, type ShellJob, type Task } from '../../plan';
import { processEnv, type Setting } from '../env';
import { runProcess, type ProcessOptions, type ProcessResult } from './process';
import { exitOutcome, withStreams } from './result';

export async function runShell(task: Task, job: ShellJob, setting: Setting, signal: AbortSignal): Promise<Outcome> {
  const { workdir: cwd, mask } = setting;
  const result = await runScript(job, { cwd, env: processEnv(task, setting), mask, signal });
  switch (result.kind) {
    case 'exited':
      return exitOutcome(result.exitCode, result, job.parseJson ?? false, mask);
    case 'stopped': {
      const error = sagaError('STEP_FAILED', `the script did not finish: ${result.reason}`);
      return { kind: 'failed', effect: 'unknown', error, output: withStreams({ ok: false, exitCode: null }, result) };
    }
    case 'unlaunched':
      return {
        kind: 'failed',
        effect: 'none',
        error: sagaError('STEP_FAILED', `the script could not start: ${result.reason}`),
      };
  }
}

/** Values go in by a file: it has no limit on size, `ps` does not show it, and the script's children do not inherit it. */
async function runScript({ shell, script }: ShellJob, options: ProcessOptions): Promise<ProcessResult> {
  const { assignments, code } = runnableScript(script);
  const run = (text: string, file?: number): Promise<ProcessResult> =>
    runProcess(shell, ['-e', '-c', '--', text], { ...options, file });
  if (!assignments) return run(code);
  let file;
  try {
    file = namelessFile(assignments);
  } catch (thrown) {
    return { kind: 'unlaunched', reason: `its values could not be written to a temporary file: ${messageOf(thrown)}` };
  }
  try {
    // On the script's first line, so that the shell's messages keep their line numbers.
    return await run(`. /dev/fd/3; exec 3<&-; ${code}`, file);
  } finally {
    closeSync(file);
  }
}

/** The name is gone before anything is written, so a crash leaves no value on disk. */
function namelessFile(text: string): number {
  const path = join(tmpdir(), `sagaloop-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  try {
    unlinkSync(path);
    const bytes = Buffer.from(text);
    // Writing by position leaves the offset at 0, which the shell shares on macOS.
    for (let at = 0; at < bytes.length;) at += writeSync(file, bytes, at, bytes.length - at, at);
    return file;
  } catch (thrown) {
    closeSync(file);
    throw thrown;
  }
}
