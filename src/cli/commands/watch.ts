import { defineCommand } from '../command';
import { serverOptions, withSession, type ServerOptions } from '../temporal';

const BACKLOG = 100;

export const watch = defineCommand({
  usage: 'watch <id>',
  summary: 'Follow a saga until it ends',
  details: 'It exits with 0 if the saga completes, and 1 if it does not. Ctrl-C stops only the watching.',
  options: serverOptions,
  examples: ['watch order-42', 'watch order-42 --json > result.json'],
  async run(id: string, options: ServerOptions & { json?: boolean }) {
    const { follow, outcome } = await import('../live/follow');
    return withSession(options, async (session) => {
      const last = await follow(session, id, { backlog: BACKLOG });
      return outcome(last ?? (await session.sagas.open(id)), options.json);
    });
  },
});
