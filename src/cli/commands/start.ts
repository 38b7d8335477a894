import type { SagaClientError } from '../../client';
import { defineCommand, textOption } from '../command';
import { CliError } from '../errors';
import { inputOption, readInput } from '../input';
import {
  actorOf,
  actorOption,
  idOption,
  serverOptions,
  taskQueueOption,
  withSession,
  type ServerOptions,
} from '../temporal';

interface Options extends ServerOptions {
  input?: string;
  id?: string;
  version?: string;
  actor?: string;
}

export const start = defineCommand({
  usage: 'start <name>',
  summary: 'Start a saga from a blueprint that a worker serves',
  details: 'It returns once a worker has taken the saga, and prints only its id on stdout.',
  options: [
    inputOption,
    idOption,
    textOption('--version <version>', "the blueprint's version (default: the highest)"),
    actorOption,
    ...serverOptions,
    taskQueueOption,
  ],
  examples: [`start order --input '{"customer": "ada"}' --id order-42`, 'watch "$(sagaloop start hello)"'],
  async run(name: string, options: Options) {
    const input = await readInput(options.input);
    return withSession(options, async ({ sagas, suggest }) => {
      const id = await sagas.start(name, {
        id: options.id,
        version: options.version,
        input,
        startedBy: actorOf(options),
      });
      try {
        return { json: await sagas.accepted(id), text: id };
      } catch (thrown) {
        const { code, message } = thrown as SagaClientError;
        if (code !== 'NO_WORKER') throw thrown;
        // Told only of an error, a person would start it a second time.
        const advice = `The saga ${id} is started, and runs when a worker comes. To withdraw it: ${suggest('cancel', id)}`;
        throw new CliError(code, `${message}\n${advice}`, 1, { id });
      }
    });
  },
});
