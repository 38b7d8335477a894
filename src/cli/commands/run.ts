import { defineCommand, option, textOption } from '../command';
import { inputOption } from '../input';
import { reserveStdout } from '../output';
import { actorOption, idOption, roleOption, serverOptions, type ServerOptions } from '../temporal';
import { workOptions, type WorkOptions } from '../worker/options';

export interface RunOptions extends ServerOptions, WorkOptions {
  input?: string;
  id?: string;
  actor?: string;
  role?: string[];
  resume?: boolean;
  retry?: string;
  cancel?: boolean;
  yes?: boolean;
  json?: boolean;
}

export const run = defineCommand({
  usage: 'run <file>',
  summary: 'Run one saga, with a server and a worker of its own',
  details:
    'At a gate it asks on a terminal; otherwise it prints the commands that decide, and waits. ' +
    'Ctrl-C lets running steps finish and leaves the saga as it is. The same --id picks it up again.',
  options: [
    inputOption,
    idOption,
    ...workOptions,
    actorOption,
    roleOption,
    ...[
      option('--resume', 'go on from where it failed').conflicts(['retry', 'cancel']),
      textOption('--retry <row>', 'undo this row and all that follows it, and run them again').conflicts('cancel'),
      option('--cancel', 'stop it, and undo what it did'),
      option('-y, --yes', 'do not ask before a resume or a retry'),
    ].map((each) => each.helpGroup('With the --id of an earlier run:')),
    ...serverOptions,
  ],
  examples: [
    'run hello.yaml',
    `run order.yaml --handlers handlers.ts --input '{"customer": "ada"}' --id order-42`,
    'run order.yaml --handlers handlers.ts --id order-42 --resume',
  ],
  async run(file: string, options: RunOptions) {
    reserveStdout();
    return (await import('../run')).runSaga(file, options);
  },
});
