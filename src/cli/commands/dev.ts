import { defineCommand, portOption, textOption } from '../command';
import { dataConverterOption, DEFAULT_DATA_DIR, taskQueueOption, type ServerOptions } from '../temporal';
import { workOptions, type WorkOptions } from '../worker/options';

export interface DevOptions extends ServerOptions, WorkOptions {
  port?: number;
}

export const dev = defineCommand({
  usage: 'dev [dir]',
  summary: 'Serve a folder, with a web page, and reload it on edits',
  details:
    'An edit to a blueprint or a handler takes effect when it is saved. A saga keeps the blueprint that it began with. ' +
    "Temporal's environment and profile are not read, so unfinished code never takes a real server's work.",
  options: [
    ...workOptions,
    portOption,
    textOption('--data-dir <dir>', `where the server keeps its state (default: "${DEFAULT_DATA_DIR}")`).helpGroup(
      'Server:',
    ),
    dataConverterOption,
    taskQueueOption,
  ],
  examples: ['dev', 'dev blueprints --handlers handlers.ts --port 8080'],
  run: async (dir: string | undefined, options: DevOptions) => (await import('../dev')).develop(dir ?? '.', options),
});
