import { formatProblems, parseBlueprint } from '../../src/blueprint';
import { createState, nextWake, openSaga, recordOf, stateOf, transition } from '../../src/engine';
import { showSaga } from '../../src/plan';

export const START = Date.UTC(2030, 0, 1);

export const copy = (value) => JSON.parse(JSON.stringify(value));

export const completed = (output = {}, more = {}) => ({ kind: 'completed', output, ...more });
export const exited = (exitCode, stdout = '') => completed({ ok: exitCode === 0, exitCode, stdout, stderr: '' });
export const failed = (effect = 'none', code = 'STEP_FAILED', more = {}) => ({
  kind: 'failed',
  effect,
  error: { code, message: 'no' },
  ...more,
});
export const timedOut = (more = {}) => failed('unknown', 'STEP_TIMED_OUT', more);
export const CRASH = { kind: 'lost', cause: 'crash' };
/** The task stays out until the test finishes it. */
export const HOLD = { kind: 'hold' };

export const nameOf = ({ row, undo }) => (undo ? `undo ${row}` : row);

export async function planOf(yaml) {
  const { plan, problems } = await parseBlueprint(yaml);
  if (!plan) throw new Error(formatProblems(problems));
  return plan;
}

/** The engine with a clock and an archive in memory. It finishes no task by itself. */
export class Driver {
  saga;
  now = START;
  /** The run commands that have no outcome yet. */
  out = [];
  tickets = new Set();
  pages = new Map();
  /** The page that the engine waits for. */
  asked;
  pagesRead = 0;
  shown;
  notices = [];
  withdrawals = [];
  /** Called with each run command, the first time that it is sent. */
  onRun;

  constructor(plan, { input = {}, startedBy = null, readOnly = [], pageBytes = undefined } = {}) {
    const identity = { id: 'saga', traceId: 'trace', startedBy, input, workdir: '/work', readOnly };
    this.saga = openSaga(plan, createState(plan, identity, this.now), { pageBytes });
  }

  /** Applies one event. A page that it asks for is left to `send`. */
  apply(event) {
    const commands = transition(this.saga, event, this.now);
    for (const command of commands) {
      if (command.type === 'run') this.out.push(command);
      if (command.type === 'abandon') this.out = this.out.filter(({ ticket }) => ticket !== command.ticket);
      if (command.type === 'seal') this.pages.set(command.page, JSON.stringify(command.rows));
      if (command.type === 'read') this.asked = command.page;
      if (command.type === 'notify') this.notices.push(command.notice);
      if (command.type === 'withdraw') this.withdrawals.push(command.interrupt);
    }
    for (const command of commands) {
      if (command.type !== 'run' || this.tickets.has(command.ticket)) continue;
      this.tickets.add(command.ticket);
      this.onRun?.(command);
    }
  }

  givePage() {
    const rows = JSON.parse(this.pages.get(this.asked));
    this.pages.delete(this.asked);
    this.asked = undefined;
    this.pagesRead += 1;
    this.apply({ type: 'page', rows });
  }

  send(event) {
    this.apply(event);
    while (this.asked !== undefined) this.givePage();
  }

  outcome(command, outcome) {
    this.out.splice(this.out.indexOf(command), 1);
    this.send({ type: 'outcome', seq: command.task.seq, ticket: command.ticket, outcome });
  }

  /** As continue-as-new does: only JSON goes across. */
  handOver() {
    const { plan, state, pageBytes } = this.saga;
    this.saga = openSaga(plan, copy(state), { pageBytes });
    this.out = [];
    this.asked = undefined;
    this.send({ type: 'continued' });
  }

  get wake() {
    return nextWake(this.saga);
  }

  get state() {
    return stateOf(this.saga);
  }

  get view() {
    if (this.shown?.revision !== this.saga.state.revision) this.shown = this.show();
    return this.shown;
  }

  show() {
    const record = recordOf(this.saga);
    const sealed = [...this.pages.values()].flatMap((page) => JSON.parse(page));
    const rows = [...record.rows, ...sealed].sort((a, b) => a.seq - b.seq);
    return copy(showSaga({ ...record, pages: [] }, rows));
  }
}

/**
 * Finishes each task at once. `outcomes` maps `ROW` or `undo ROW` to an outcome, or to a list that is used up in turn.
 * Otherwise a handler returns its arguments, or fails if they say `fail`, and a script exits with 0.
 */
class Scripted extends Driver {
  tasks = [];
  held = new Set();
  outcomes;

  constructor(plan, options) {
    super(plan, options);
    this.outcomes = copy(options.outcomes ?? {});
    this.onRun = ({ task }) => this.tasks.push(copy(task));
  }

  scripted(task) {
    const given = this.outcomes[nameOf(task)];
    const outcome = Array.isArray(given) ? given.shift() : given;
    if (outcome) return outcome;
    if (task.job.kind === 'shell') return exited(0);
    if (task.job.kind === 'reason') return completed({ summary: 'done' });
    return task.job.arguments.fail ? failed() : completed(task.job.arguments);
  }

  play(event) {
    this.send(event);
    return this.settle();
  }

  settle() {
    for (let next; (next = this.out.find(({ ticket }) => !this.held.has(ticket)));) {
      const outcome = this.scripted(next.task);
      if (outcome.kind === 'hold') this.held.add(next.ticket);
      else this.outcome(next, outcome);
    }
    return this;
  }

  command(name) {
    const command = this.out.find(({ task }) => nameOf(task) === name);
    if (!command) throw new Error(`${name} is not running.`);
    return command;
  }

  finish(name, outcome = completed()) {
    this.outcome(this.command(name), outcome);
    return this.settle();
  }

  overdue(name) {
    const { task, ticket } = this.command(name);
    return this.play({ type: 'overdue', seq: task.seq, ticket });
  }

  wait(seconds) {
    const until = this.now + seconds * 1000;
    while (this.wake <= until) {
      this.now = this.wake;
      this.play({ type: 'tick' });
    }
    this.now = until;
    return this;
  }

  cancel() {
    return this.play({ type: 'cancel' });
  }

  /** Sends a payload as it is, and gives the cause of its refusal, if any. */
  signal(name, payload, outputProblem?) {
    const before = this.state.refused.at(-1);
    this.play({ type: 'signal', name, payload, outputProblem });
    const after = this.state.refused.at(-1);
    return after === before ? undefined : after.cause;
  }

  /** As the client does, it sends the open gate's id. */
  attempt(name, row?, more = {}) {
    return this.signal(name, { row, actor: 'lee', gate_id: this.gate(row)?.gate_id, ...more });
  }

  decide(name, row?, more = {}) {
    const cause = this.attempt(name, row, more);
    if (cause) throw new Error(`${name} was refused: ${cause}`);
    return this;
  }

  gate(row) {
    return this.state.gates.find((gate) => gate.row === row);
  }

  /** The latest row with this id. */
  row(id) {
    return this.view.rows.findLast((row) => row.id === id);
  }

  get gates() {
    return this.state.gates.map(({ row }) => row);
  }

  get ran() {
    return this.tasks.map(nameOf);
  }

  /** The `text` argument of each task that has one. */
  get texts() {
    return this.tasks.flatMap(({ job }) => job.arguments?.text ?? []);
  }

  get running() {
    return this.out.map(({ task }) => nameOf(task));
  }

  /** The status, with the error's code if there is one. */
  get status() {
    const { status, error } = this.state;
    return error ? `${status} ${error.code}` : status;
  }

  get rows() {
    return this.view.rows.map(({ id, status, superseded }) => `${id} ${status}${superseded ? ' superseded' : ''}`);
  }
}

export async function start(yaml, options = {}) {
  return new Scripted(await planOf(yaml), options).play({ type: 'tick' });
}

/** A blueprint of steps in flow style, one a line. */
export const steps = (...lines) => `steps:\n${lines.map((line) => `  - {${line}}\n`).join('')}`;

export const UNDO = 'compensation: {call: undo}';
export const PAUSE = 'on_failure: pause\n';
