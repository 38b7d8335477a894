import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { BlueprintError, checkInput, loadBlueprint, parseBlueprint } from '../blueprint';
import { suggest } from '../blueprint/wording';
import { createState, openSaga, startProblem, type Saga } from '../engine';
import {
  itemAt,
  type Gate,
  type Json,
  type Notice,
  type Plan,
  type Row,
  type SagaView,
  type SignalName,
  type SignalPayload,
} from '../plan';
import { asJson, checkFields, type Cues } from './cues';
import { decideByScript, readDecisions, type Decisions, type ScriptedDecision } from './decisions';
import { Driver, EPOCH, type Trace } from './driver';
import { SimulationError } from './error';
import { readOutcomes, type OutcomeCues, type Outcomes } from './outcomes';
import { Performer, type LogLine, type RealWork } from './performer';

export interface SimulateOptions extends RealWork {
  input?: unknown;
  /** How steps and undos end. One that is named here does not run. */
  outcomes?: Outcomes;
  /** What people do at gates. */
  decisions?: Decisions;
  /** The saga's id. The default is `simulation`. */
  id?: string;
  /** The default is `starter`. */
  startedBy?: string;
}

/** A saga that has closed or come to rest. Its methods act on a copy, and give that when it next does. */
export interface Simulation extends SagaView {
  /** The rows that ran, by `forward_seq`. */
  ran: string[];
  /** The rows whose undo was started, in order. */
  undo: string[];
  /** Each gate as it opened. */
  asked: Gate[];
  /** What the worker's `notify` would have been given. */
  notices: Notice[];
  logs: LogLine[];
  /** On the simulated clock. */
  elapsed_seconds: number;
  /** The latest row with this id. It throws if there is none. */
  row(id: string): Row;
  resume(): Promise<Simulation>;
  retry(row: string): Promise<Simulation>;
  skipUndo(row: string, reason: string): Promise<Simulation>;
  cancel(): Promise<Simulation>;
}

interface Setup {
  outcomes: OutcomeCues;
  decisions: Cues<ScriptedDecision>;
  real: RealWork;
}

const OPTIONS: Record<keyof SimulateOptions, string> = {
  input: 'any',
  outcomes: 'object',
  decisions: 'object',
  handlers: 'object',
  shell: 'boolean',
  models: 'any',
  mcp: 'boolean',
  workdir: 'string',
  id: 'string',
  startedBy: 'string',
};

/** Runs a blueprint on the real engine, with no server and with time skipped. It is a path, YAML text or a Plan. */
export async function simulate(
  blueprint: string | { yaml: string } | Plan,
  options: SimulateOptions = {},
): Promise<Simulation> {
  checkFields(options, OPTIONS, 'The options of simulate');
  const { input = {}, outcomes = {}, decisions = {}, id = 'simulation', startedBy = 'starter', ...real } = options;
  const plan = await planOf(blueprint);
  const setup = { outcomes: readOutcomes(plan, outcomes), decisions: readDecisions(plan, decisions), real };
  const refuse = (problem: string): Error => new SimulationError(`${plan.name} cannot start: ${problem}.`);
  const checked = checkInput(plan, asJson(input) as Json);
  if ('problem' in checked) throw refuse(checked.problem);
  const problem = startProblem(plan, startedBy);
  if (problem !== undefined) throw refuse(problem);

  const identity = {
    id,
    traceId: randomUUID(),
    startedBy,
    input: checked.input,
    workdir: resolve(real.workdir ?? '.'),
  };
  const saga = openSaga(plan, createState(plan, { ...identity, readOnly: [] }, EPOCH), { pageBytes: Infinity });
  return play(saga, setup, (driver) => driver.send({ type: 'tick' }));
}

async function planOf(blueprint: string | { yaml: string } | Plan): Promise<Plan> {
  if (typeof blueprint !== 'string' && 'nodes' in blueprint) return blueprint;
  if (typeof blueprint === 'string' && blueprint.includes('\n')) {
    throw new SimulationError('A string is the path of a blueprint. Pass the text of one as { yaml }.');
  }
  const { plan, problems } = await (typeof blueprint === 'string'
    ? loadBlueprint(blueprint)
    : parseBlueprint(blueprint.yaml));
  if (!plan) throw new BlueprintError(problems);
  return plan;
}

async function play(
  saga: Saga,
  setup: Setup,
  begin: (driver: Driver) => void,
  trace?: Trace,
  logs: LogLine[] = [],
): Promise<Simulation> {
  const performer = new Performer(setup.outcomes, setup.real, logs);
  saga.state.readOnly = performer.readOnly();
  const driver = new Driver(
    saga,
    {
      perform: (task, _, conversation) => performer.perform(task, conversation),
      decide: (gate, driver) => decideByScript(setup.decisions, gate, driver),
    },
    trace,
  );
  try {
    begin(driver);
    await driver.settle();
  } finally {
    await performer.close();
  }
  return resultOf(driver, setup, logs);
}

function resultOf(driver: Driver, setup: Setup, logs: LogLine[]): Simulation {
  const { saga, trace } = driver;
  const { undone, asked, notices } = trace;
  const view = driver.view();

  const goOn = (begin: (driver: Driver) => void): Promise<Simulation> => {
    const copy = { undone: new Set(undone), asked: [...asked], notices: [...notices] };
    return play({ ...saga, state: asJson(saga.state) }, setup, begin, copy, [...logs]);
  };
  const request = (name: SignalName, payload: Partial<SignalPayload>): Promise<Simulation> =>
    goOn((next) => {
      const cause = next.signal(name, { actor: 'operator', ...payload });
      if (cause !== undefined) throw new SimulationError(`The ${name} was refused: ${cause}.`);
    });

  const methods: Pick<Simulation, 'row' | 'resume' | 'retry' | 'skipUndo' | 'cancel'> = {
    row(id) {
      const row = view.rows.findLast((each) => each.id === id);
      if (row) return row;
      const ids = [...new Set(view.rows.map((each) => each.id))];
      throw new SimulationError(`The saga has no row "${id}".${suggest(id, ids, 'It has')}`);
    },
    resume: () => request('resume', {}),
    retry: (row) => request('retry', { row }),
    skipUndo: (row, reason) => request('skip_undo', { row, reason }),
    cancel: () => goOn((next) => next.send({ type: 'cancel' })),
  };
  // The methods are inherited, so that a result compares and prints as plain data.
  return Object.assign(Object.create(methods) as typeof methods, view, {
    ran: view.rows.filter(({ attempts }) => attempts > 0).map(({ id }) => id),
    undo: [...undone].map((seq) => itemAt(view.rows, seq).id),
    asked,
    notices,
    logs,
    elapsed_seconds: (saga.now - EPOCH) / 1000,
  });
}
