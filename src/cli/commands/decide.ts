import type { SagaClient } from '../../client';
import { defineCommand, textOption } from '../command';
import { badUsage, CliError, declined } from '../errors';
import { readJson } from '../input';
import type { Result } from '../output';
import {
  actorOf,
  actorOption,
  reasonOption,
  requestIdOption,
  roleOption,
  serverOptions,
  withSession,
  yesOption,
  type ServerOptions,
} from '../temporal';
import { gateText, type Verb } from '../views/gate';
import { sample } from '../views/saga';

interface Options extends ServerOptions {
  actor?: string;
  role?: string[];
  reason?: string;
  gateId?: string;
  requestId?: string;
  yes?: boolean;
}

type Send = (sagas: SagaClient, by: Parameters<SagaClient['reject']>[2]) => Promise<unknown>;

const DONE: Record<Verb, string> = { approve: 'Approved', reject: 'Rejected', answer: 'Answered', revise: 'Sent back' };
const DETAILS = 'On a terminal it shows the gate and asks, unless --gate-id says which gate you have seen.';

const options = [
  textOption('--gate-id <id>', 'decide only on this opening of the gate, and refuse any other'),
  yesOption,
  reasonOption(),
  actorOption,
  roleOption,
  requestIdOption,
  ...serverOptions,
];

function decide(verb: Verb, id: string, row: string, given: Options, send: Send): Promise<Result> {
  return withSession(given, async ({ sagas }) => {
    const gateId = given.gateId ?? (given.yes ? undefined : await confirmGate(sagas, verb, id, row));
    const actor = actorOf(given);
    await send(sagas, { actor, roles: given.role, reason: given.reason, gateId, requestId: given.requestId });
    return { json: { id, row, decision: verb, actor, accepted: true }, text: `${DONE[verb]} ${row} as ${actor}.` };
  });
}

/** The id of the gate that the person saw, if there is a person. */
async function confirmGate(sagas: SagaClient, verb: Verb, id: string, row: string): Promise<string | undefined> {
  const { canAsk, confirm } = await import('../live/prompt');
  if (!canAsk()) return undefined;
  const { gates } = await sagas.state(id);
  const gate = gates.find((each) => each.row === row);
  if (!gate) {
    const open =
      gates.length > 0
        ? `Open: ${sample(
            gates.map((each) => each.row),
            gates.length,
          )}.`
        : 'None is open.';
    throw new CliError('REFUSED', `No gate is open at ${row}. ${open}`, 1);
  }
  if (!(await confirm(gateText(gate), `${verb.replace(/./, (first) => first.toUpperCase())} it?`))) throw declined();
  return gate.gate_id;
}

export const approve = defineCommand({
  usage: 'approve <id> <row>',
  summary: 'Let a row that waits at a gate go on',
  details: DETAILS,
  options: [textOption('--output <json|@file>', "at a review, replaces the model's output"), ...options],
  examples: ["approve rollout-7 'deploy[0]' --actor lee", 'approve triage-3 draft --output @edited.json'],
  async run(id: string, row: string, given: Options & { output?: string }) {
    const output = given.output === undefined ? undefined : await readJson('--output', given.output);
    if (output === null) throw badUsage('--output must not be null.');
    return decide('approve', id, row, given, (sagas, by) => sagas.approve(id, row, { ...by, output }));
  },
});

export const reject = defineCommand({
  usage: 'reject <id> <row>',
  summary: 'Refuse a row that waits at a gate, which fails the saga',
  details: DETAILS,
  options,
  examples: [`reject rollout-7 'deploy[1]' --reason "the canary is unhealthy"`],
  run: (id: string, row: string, given: Options) =>
    decide('reject', id, row, given, (sagas, by) => sagas.reject(id, row, by)),
});

export const answer = defineCommand({
  usage: 'answer <id> <row> <text>',
  summary: "Answer a step's question",
  details: DETAILS,
  options,
  examples: ['answer triage-3 plan "Use the staging database."'],
  run: (id: string, row: string, text: string, given: Options) =>
    decide('answer', id, row, given, (sagas, by) => sagas.answer(id, row, { ...by, text })),
});

export const revise = defineCommand({
  usage: 'revise <id> <row> <guidance>',
  summary: "Send a model's output back, with guidance",
  details: DETAILS,
  options,
  examples: ['revise triage-3 draft "Shorter, and promise no date."'],
  run: (id: string, row: string, guidance: string, given: Options) =>
    decide('revise', id, row, given, (sagas, by) => sagas.revise(id, row, { ...by, guidance })),
});
