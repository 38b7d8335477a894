import { defineCommand } from '../command';
import { serverOptions, withSession, type ServerOptions } from '../temporal';
import { lines, styled, table } from '../text';
import { ago, dotted, heading, oneLine } from '../views/format';
import { expiry, WAITS_FOR } from '../views/gate';

export const gates = defineCommand({
  usage: 'gates',
  summary: 'List all that waits for a person, oldest first',
  options: serverOptions,
  examples: ['gates', 'gates --json'],
  run: (options: ServerOptions) =>
    withSession(options, async ({ sagas, suggest }) => {
      const open = await Array.fromAsync(sagas.gates());
      open.sort((a, b) => Date.parse(a.opened_at) - Date.parse(b.opened_at));
      if (open.length === 0) return { json: open, text: 'Nothing waits for a person.' };
      const rows = open.map((gate) => [
        oneLine(gate.saga, 200),
        gate.row,
        WAITS_FOR[gate.kind],
        oneLine(gate.approvers?.join(', ') ?? 'anyone', 40),
        ago(gate.opened_at),
        dotted([expiry(gate), oneLine(gate.message ?? '', 60)]),
      ]);
      return {
        json: open,
        text: lines([
          ...table([heading('SAGA', 'ROW', 'WAITS FOR', 'FROM', 'OPENED'), ...rows]),
          styled('dim', `See one, and how to decide on it: ${suggest('show', 'SAGA', 'ROW')}`),
        ]),
      };
    }),
});
