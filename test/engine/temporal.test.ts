import * as fc from 'fast-check';
import { isClosed } from '../../src/plan';
import { openLab } from '../support/lab';
import { untimedBlueprints } from './blueprints';
import { completed, Driver, failed, planOf } from './driver';

const COUNT = Number(process.env.ENGINE_SAGAS ?? 12);
const RECOVERIES = 2;

const names = Array.from({ length: COUNT }, (_, at) => `saga-${at}`);
let scenarios;

async function drawScenarios() {
  const rolls = fc.array(fc.nat(9999), { minLength: 97, maxLength: 97 });
  const drawn = await fc.sample(fc.noBias(fc.tuple(untimedBlueprints, rolls)), { seed: 1, numRuns: COUNT });
  return drawn.map(([{ yaml }, rolls], at) => ({ name: names[at], yaml, rolls }));
}

/** What a handler gives, or nothing if it throws. It depends on the task alone, so it is the same wherever that runs. */
function outputOf({ rolls }, seq, attempt, undo) {
  const roll = rolls[(seq * 7 + attempt * 3 + Number(undo)) % rolls.length];
  if (roll % 100 < (undo ? 35 : 12)) return undefined;
  return { token: `t${seq}`, verdict: ['ok', 'ok', 'ok', 'ok', 'ask', 'skip', 'fail'][roll % 7], flag: roll % 3 > 0 };
}

/** What people do about a saga that is at rest: a method of the client and its arguments, or nothing. */
function moveAt({ rolls }, { status, gates: [gate], stuck, recoveries, refused, rows }, turn) {
  const roll = rolls[turn % rolls.length];
  const by = { actor: gate?.approvals.includes('lee') ? 'kim' : 'lee', roles: ['ops'] };
  if (stuck.length > 0)
    return { op: roll % 3 > 0 ? 'retry' : 'skip_undo', row: stuck[0].row, by: { ...by, reason: 'seen to' } };
  if (gate && roll % 10 === 0) return { op: 'reject', row: gate.row, by };
  if (gate?.kind === 'input' && gate.answer === null)
    return { op: 'answer', row: gate.row, by: { ...by, text: 'red' } };
  if (gate) return { op: 'approve', row: gate.row, by };
  if (recoveries.length >= RECOVERIES || refused.length > 0 || rows.length === 0)
    return status === 'PAUSED' ? { op: 'cancel' } : undefined;
  return roll % 2 === 0 && status !== 'COMPLETED'
    ? { op: 'resume', by }
    : { op: 'retry', row: rows[roll % rows.length].id, by };
}

/** Leaves out times, and what is made from the saga's own trace id. */
function gist({ status, error, steps, rows, remaining_undo }) {
  const act = ({ status, resolved_arguments, output, error, attempts }) => ({
    status,
    resolved_arguments,
    output,
    code: error?.code,
    attempts,
  });
  return {
    status,
    code: error?.code,
    steps,
    remaining_undo,
    rows: rows.map((row) => ({
      ...act(row),
      place: [row.id, row.forward_seq, row.superseded],
      decisions: row.decisions.map(({ kind, actor }) => `${kind} ${actor}`),
      undo: row.undo && act(row.undo),
    })),
  };
}

/** Each time that the engine alone comes to rest: what it shows, and the move that it then accepts. */
async function rehearse(scenario) {
  const saga = new Driver(await planOf(scenario.yaml), { startedBy: 'dana', readOnly: ['look'] });
  const rests = [];
  saga.send({ type: 'tick' });
  for (let turn = 0; ; turn++) {
    while (saga.out.length > 0) {
      const { seq, attempt, undo = false } = saga.out[0].task;
      const output = outputOf(scenario, seq, attempt, undo);
      saga.outcome(saga.out[0], output ? completed(output) : failed());
    }
    const { view } = saga;
    const move = moveAt(scenario, view, turn);
    if (!move) return [...rests, { view }];
    const payload = { ...move.by, row: move.row, gate_id: view.gates[0]?.gate_id };
    saga.send(move.op === 'cancel' ? { type: 'cancel' } : { type: 'signal', name: move.op, payload });
    if (saga.state.refused.length === view.refused.length) rests.push({ view, move });
  }
}

const handler =
  (undo) =>
  (_, { sagaId, forwardSeq, attempt }) => {
    const output = outputOf(
      scenarios.find(({ name }) => sagaId.endsWith(name)),
      forwardSeq,
      attempt,
      undo,
    );
    if (!output) throw new Error('no');
    return output;
  };

let lab;
beforeAll(async () => {
  scenarios = await drawScenarios();
  lab = await openLab({
    blueprints: Object.fromEntries(scenarios.map(({ name, yaml }) => [name, yaml])),
    handlers: { write: handler(false), look: { readOnly: true, run: handler(false) }, undo: handler(true) },
    // Rows are sealed, and runs continued as new, all the time.
    pageBytes: 1024,
    continueAfterEvents: 60,
  });
});
afterAll(() => lab.close());

const placeOf = ({ status, row_count, gates, stuck, recoveries }) =>
  JSON.stringify([status, row_count, gates.map(({ row }) => row), stuck.map(({ row }) => row), recoveries.length]);

test.concurrent.each(names)(
  '%s has the same rows on Temporal, each time that it comes to rest',
  async (name) => {
    const scenario = scenarios[names.indexOf(name)];
    const { sagas } = lab;
    const id = await sagas.start(scenario.name, { id: `${lab.taskQueue}-${scenario.name}`, startedBy: 'dana' });
    for (const { view, move } of await rehearse(scenario)) {
      await lab.until(id, placeOf(view), (state) => placeOf(state) === placeOf(view));
      expect(gist(isClosed(view.status) ? await lab.ends(id) : await sagas.show(id))).toEqual(gist(view));
      if (move) await sagas[move.op === 'skip_undo' ? 'skipUndo' : move.op](id, ...[move.row ?? [], move.by].flat());
    }
  },
  120_000,
);
