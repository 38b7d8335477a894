import { defineCommand, option } from '../command';
import type { RecoverOptions } from '../recover';
import {
  actorOf,
  actorOption,
  reasonOption,
  requestIdOption,
  serverOptions,
  withSession,
  yesOption,
  type ServerOptions,
} from '../temporal';
import type { Result } from '../output';

type Options = ServerOptions & RecoverOptions;

const options = [
  option('--dry-run', 'say what would be undone and repeated, and change nothing'),
  yesOption,
  reasonOption(),
  actorOption,
  requestIdOption,
  ...serverOptions,
];

async function send(id: string, row: string | undefined, given: Options): Promise<Result> {
  const { recover } = await import('../recover');
  return withSession(given, (session) => recover(session, id, row, given));
}

export const resume = defineCommand({
  usage: 'resume <id>',
  summary: 'Go on with a paused or failed saga, keeping finished rows',
  details: 'It first says what will be undone and repeated. On a terminal, it asks before undoing anything.',
  options,
  examples: ['resume order-42 --dry-run', 'resume order-42 --reason "the warehouse is back"'],
  run: (id: string, given: Options) => send(id, undefined, given),
});

export const retry = defineCommand({
  usage: 'retry <id> <row>',
  summary: 'Undo a row and all that follows it, and run them again',
  details:
    'It takes a step, an iteration or a loop, and first says what will be undone and repeated. On a terminal, it asks before undoing anything. ' +
    "In a saga that is COMPENSATION_FAILED, it tries that row's undo again.",
  options,
  examples: ['retry order-42 ship', "retry rollout-7 'stage[1]' --dry-run"],
  run: send,
});

export const skipUndo = defineCommand({
  usage: 'skip-undo <id> <row>',
  summary: 'Give up on an undo that is stuck, and go on with the others',
  details: "The row's effect stands, unless you have undone it by hand.",
  options: [reasonOption().makeOptionMandatory(), actorOption, requestIdOption, ...serverOptions],
  examples: ['skip-undo order-42 charge --reason "refunded by hand"'],
  run: (id: string, row: string, given: Options & { reason: string }) =>
    withSession(given, async ({ sagas }) => {
      await sagas.skipUndo(id, row, { actor: actorOf(given), reason: given.reason, requestId: given.requestId });
      return { json: { id, row, accepted: true }, text: `Skipped the undo of ${row}.` };
    }),
});

export const cancel = defineCommand({
  usage: 'cancel <id>',
  summary: 'Stop a saga, and undo what it did',
  details: 'Running steps are told to stop, and settle before the first undo begins.',
  options: serverOptions,
  examples: ['cancel order-42'],
  run: (id: string, given: ServerOptions) =>
    withSession(given, async ({ sagas, suggest }) => {
      await sagas.cancel(id);
      return { json: { id, accepted: true }, text: `Cancelled. Follow the undo with: ${suggest('watch', id)}` };
    }),
});
