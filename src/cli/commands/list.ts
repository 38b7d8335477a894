import type { SagaListing } from '../../client';
import { CLOSED_STATUSES, OPEN_STATUSES, type SagaStatus } from '../../plan';
import { choiceOption, defineCommand, integerOption, textOption } from '../command';
import { serverOptions, withSession, type ServerOptions } from '../temporal';
import { lines, styled, table, type Text } from '../text';
import { ago, elapsed, heading, oneLine, statusText } from '../views/format';
import { sample } from '../views/saga';

interface Options extends ServerOptions {
  status?: SagaStatus;
  blueprint?: string;
  limit: number;
}

export const list = defineCommand({
  usage: 'list',
  summary: 'List sagas, newest first',
  options: [
    choiceOption('--status <status>', 'only those in this status', [...OPEN_STATUSES, ...CLOSED_STATUSES]),
    textOption('--blueprint <name>', 'only those of this blueprint'),
    integerOption('--limit <n>', 'at most this many', 1, 1_000_000).default(50),
    ...serverOptions,
  ],
  examples: ['list', 'list --status COMPENSATION_FAILED', 'list --blueprint order --limit 500 --json'],
  run: ({ status, blueprint, limit, ...options }: Options) =>
    withSession(options, async ({ sagas }) => {
      const found = await Array.fromAsync(sagas.list({ status, blueprint, limit: limit + 1 }));
      const more = found.splice(limit).length > 0;
      const rows = table([heading('ID', 'BLUEPRINT', 'STATUS', 'STARTED', 'TOOK'), ...found.map(cells)]);
      const footer = more && styled('dim', 'There are older ones. Raise --limit to see them.');
      return { json: found, text: found.length > 0 ? lines([...rows, footer]) : 'No sagas.' };
    }),
});

function cells(listing: SagaListing): Text[] {
  const { id, blueprint, status, started_at, code, gates, gate_count } = listing;
  const waits =
    gate_count > 0 &&
    `at ${sample(
      gates.slice(0, 3).map(({ row }) => row),
      gate_count,
    )}`;
  return [oneLine(id, 200), oneLine(blueprint), statusText(status), ago(started_at), elapsed(listing), code ?? waits];
}
