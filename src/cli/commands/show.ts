import { defineCommand, option } from '../command';
import { serverOptions, withSession, type ServerOptions } from '../temporal';

export interface ShowOptions extends ServerOptions {
  all?: boolean;
  json?: boolean;
}

export const show = defineCommand({
  usage: 'show <id> [row]',
  summary: 'Show a saga as a tree of loops and rows, or one part of it',
  details:
    'Long loops are folded. Name a loop to see every iteration, an iteration to see its rows, ' +
    'or a row to see its arguments, output, decisions and undo.',
  options: [option('--all', 'fold nothing, and include the rows that a retry replaced'), ...serverOptions],
  examples: ['show order-42', 'show order-42 gather', "show order-42 'gather[1].reserve'", 'show order-42 --json'],
  async run(id: string, row: string | undefined, options: ShowOptions) {
    const { showPart, showSaga } = await import('../show');
    return withSession(options, async ({ sagas, suggest }) => {
      const snapshot = await sagas.open(id);
      return row === undefined ? showSaga(snapshot, options, suggest) : showPart(snapshot, row, options, suggest);
    });
  },
});
