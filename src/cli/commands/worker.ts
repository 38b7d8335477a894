import { defineCommand, endpointOption, integerOption, option, type Endpoint } from '../command';
import { reserveStdout } from '../output';
import { serverOptions, taskQueueOption, type ServerOptions } from '../temporal';
import { workOptions, type WorkOptions } from '../worker/options';

export interface WorkerOptions extends ServerOptions, WorkOptions {
  blueprints: string[];
  shell?: boolean;
  grace: number;
  health?: Endpoint;
  metrics?: Endpoint;
  logLevel: 'debug' | 'info' | 'warn' | 'error';
  logFormat?: 'json' | 'text';
}

export const worker = defineCommand({
  usage: 'worker',
  summary: 'Serve blueprints until stopped',
  details:
    'On SIGTERM or Ctrl-C it takes no more work, and gives running steps the grace period to finish. ' +
    'Those that do not are run again by another worker. A second signal ends it at once.',
  options: [
    option('--blueprints <paths...>', 'folders or files to serve').makeOptionMandatory(),
    ...workOptions,
    option('--shell', 'run scripts even if no served blueprint has one, for sagas that began on an older blueprint'),
    integerOption('--grace <seconds>', 'how long running steps get at shutdown', 0, 86_400).default(20),
    endpointOption('--health', 'serve /healthz and /readyz'),
    endpointOption('--metrics', 'serve /metrics for Prometheus'),
    option('--log-level <level>', 'the least that is logged')
      .choices(['debug', 'info', 'warn', 'error'])
      .default('info'),
    option('--log-format <format>', 'of the log on stderr (default: text on a terminal, else json)').choices([
      'json',
      'text',
    ]),
    ...serverOptions,
    taskQueueOption,
  ],
  examples: [
    'worker --blueprints blueprints --handlers handlers.ts',
    'worker --blueprints blueprints --address temporal:7233 --health 0.0.0.0:8080 --metrics 0.0.0.0:9464',
  ],
  async run(options: WorkerOptions) {
    reserveStdout();
    const { runWorker } = await import('../worker/production');
    await runWorker(options);
    return { json: { stopped: true }, text: '' };
  },
});
