import { processEnv } from '../env';
import { runProcess, type Streams } from '../shell/process';
import { withStreams } from '../shell/result';
import { RESULT_BYTES, schemaOf, type Tool } from './tool';

const DEFAULT_SECONDS = 300;
/** Both streams and their headings fit in one result. */
const STREAM_BYTES = RESULT_BYTES / 2 - 100;

export const bash: Tool = {
  description: 'Runs a command in a new bash, in the working directory, with no input. Gives its exit code and output.',
  schema: schemaOf(
    { command: { type: 'string' } },
    {
      timeout_seconds: { type: 'integer', minimum: 1, maximum: 86_400, description: `${DEFAULT_SECONDS} by default.` },
    },
  ),
  writes: true,
  async run(args, { task, setting, signal }) {
    const { command, timeout_seconds: seconds = DEFAULT_SECONDS } = args as {
      command: string;
      timeout_seconds?: number;
    };
    const deadline = AbortSignal.timeout(seconds * 1000);
    const result = await runProcess('bash', ['-c', '--', command], {
      cwd: setting.workdir,
      env: processEnv(task, setting),
      mask: setting.mask,
      signal: AbortSignal.any([signal, deadline]),
    });
    switch (result.kind) {
      case 'exited': {
        const { exitCode } = result;
        const data = withStreams({ ok: exitCode === 0, exitCode }, result);
        return { kind: 'returned', text: report(`exit code ${exitCode}`, result), data };
      }
      case 'stopped':
        return {
          kind: 'failed',
          text: report(deadline.aborted ? `it was stopped after ${seconds} s` : result.reason, result),
        };
      case 'unlaunched':
        return { kind: 'failed', text: `the command could not start: ${result.reason}` };
    }
  },
};

function report(ending: string, streams: Streams): string {
  const shown = (['stdout', 'stderr'] as const).filter((name) => streams[name].bytes > 0);
  return [ending, ...shown.map((name) => `${name}:\n${streams[name].text(STREAM_BYTES)}`)].join('\n');
}
