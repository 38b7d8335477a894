import { nextWake, recordOf, stateOf, transition, type Event, type RunCommand, type Saga } from '../engine';
import {
  itemAt,
  sagaError,
  showSaga,
  type Entry,
  type Gate,
  type Notice,
  type Outcome,
  type SagaView,
  type SignalName,
  type SignalPayload,
  type Step,
  type Task,
} from '../plan';
import { SimulationError } from './error';

/** What becomes of one task. */
export interface Attempt {
  outcome: Outcome;
  /** How long it takes on the simulated clock. */
  ms?: number;
  /** The saga is cancelled while it runs. */
  cancels?: boolean;
}

/** All that lies outside the engine. */
export interface World {
  perform(task: Task, step: Step, conversation?: Entry[]): Attempt | Promise<Attempt>;
  /** Acts at an open gate, or gives false to leave it open. While it stays open, it is offered again. */
  decide(gate: Gate, driver: Driver): boolean;
}

/** What a saga did that its rows do not show. */
export interface Trace {
  /** The `forward_seq` of each row whose undo was started, in order. */
  undone: Set<number>;
  asked: Gate[];
  notices: Notice[];
}

/** The same for every simulation, so that times in a result can be asserted on. */
export const EPOCH = Date.UTC(2000, 0, 1);

/** Only `needs_input` and `ask_human` have no bound of their own. */
const MAX_OPENINGS = 1000;

export const CANCELLED: Outcome = {
  kind: 'failed',
  effect: 'unknown',
  error: sagaError('CANCELLED', 'it was stopped while it ran'),
};

/** Does for the engine what the workflow does in production, on a clock that jumps to whatever is due next. */
export class Driver {
  /** Results are taken in the order that their tasks were sent, so that real work cannot make two runs differ. */
  private readonly sent: { run: RunCommand; attempt: Attempt | Promise<Attempt> }[] = [];
  private readonly slow: { run: RunCommand; attempt: Attempt; at: number }[] = [];
  private gates: Gate[] = [];
  private readonly offered = new Map<string, 'acted' | 'left'>();
  private readonly openings = new Map<string, number>();

  constructor(
    readonly saga: Saga,
    private readonly world: World,
    readonly trace: Trace = { undone: new Set(), asked: [], notices: [] },
  ) {}

  send(event: Event): void {
    let runs: RunCommand[] = [];
    for (const command of transition(this.saga, event, this.saga.now)) {
      if (command.type === 'run') runs.push(command);
      else if (command.type === 'notify') this.trace.notices.push(command.notice);
      else if (command.type === 'withdraw') runs = this.withdraw(runs, command.interrupt);
    }
    for (const run of runs) this.start(run);
  }

  /** Gives the cause, if the engine refuses it. */
  signal(name: SignalName, payload: SignalPayload, outputProblem?: string): string | undefined {
    const before = this.saga.state.refused.at(-1);
    this.send({ type: 'signal', name, payload, outputProblem });
    const refusal = this.saga.state.refused.at(-1);
    return refusal === before ? undefined : refusal?.cause;
  }

  /** Goes on until the saga has closed, or waits for somebody who will not come. */
  async settle(): Promise<void> {
    for (;;) {
      const next = this.sent.shift();
      if (next) this.receive(next.run, 'then' in next.attempt ? await next.attempt : next.attempt);
      else if (!this.offerGate() && !this.skipTime()) return;
    }
  }

  view(): SagaView {
    const record = recordOf(this.saga);
    const rows = record.rows.sort((a, b) => a.seq - b.seq);
    return showSaga({ ...record, pages: [] }, rows);
  }

  private start(run: RunCommand): void {
    const { plan, state } = this.saga;
    const { task } = run;
    const row = itemAt(state.rows, task.seq);
    if (task.undo) this.trace.undone.add(task.seq);
    const step = itemAt(itemAt(plan.nodes, row.node).body, row.step);
    const attempt = this.world.perform(task, step, state.efforts[task.seq]?.conversation?.entries);
    // It may reject while an earlier one is awaited. Its turn still comes, and throws then.
    if ('then' in attempt) attempt.catch(() => undefined);
    this.sent.push({ run, attempt });
  }

  /** Gives the tasks that are still to be sent. */
  private withdraw(runs: RunCommand[], interrupt: boolean): RunCommand[] {
    for (const run of runs) if (!run.task.undo) this.sent.push({ run, attempt: { outcome: { kind: 'unstarted' } } });
    for (const flight of interrupt ? this.slow.splice(0) : []) {
      if (flight.run.task.undo) this.slow.push(flight);
      else this.sent.push({ run: flight.run, attempt: { outcome: CANCELLED } });
    }
    return runs.filter(({ task }) => task.undo);
  }

  private receive(run: RunCommand, attempt: Attempt): void {
    const { ms, cancels } = attempt;
    let { outcome } = attempt;
    if (ms && !run.task.undo && this.saga.state.interrupted) {
      outcome = CANCELLED;
    } else if (ms) {
      const at = this.saga.now + ms;
      this.slow.splice(this.slow.findLastIndex((other) => other.at <= at) + 1, 0, { run, attempt, at });
      return;
    }
    if (cancels) this.send({ type: 'cancel' });
    this.send({ type: 'outcome', seq: run.task.seq, ticket: run.ticket, outcome });
  }

  /** People are slower than work that takes no time, so they are asked only once that is done. */
  private offerGate(): boolean {
    const open = this.saga.state.gates;
    if (this.gates.length === 0 && open.some(({ id }) => this.offered.get(id) !== 'left')) {
      this.gates = stateOf(this.saga).gates.filter(({ gate_id }) => this.offered.get(gate_id) !== 'left');
    }
    const gate = this.gates.shift();
    if (!gate) return false;
    if (!open.some(({ id }) => id === gate.gate_id)) return true;
    if (!this.offered.has(gate.gate_id) && gate.approvals.length === 0) this.noteOpening(gate);
    this.offered.set(gate.gate_id, this.world.decide(gate, this) ? 'acted' : 'left');
    return true;
  }

  private noteOpening(gate: Gate): void {
    const openings = (this.openings.get(gate.row) ?? 0) + 1;
    if (openings > MAX_OPENINGS) {
      throw new SimulationError(
        `${gate.row} has asked ${MAX_OPENINGS} times, and no answer moves it on. End its list of outcomes with one that does not ask.`,
      );
    }
    this.openings.set(gate.row, openings);
    this.trace.asked.push(gate);
  }

  private skipTime(): boolean {
    const wake = nextWake(this.saga) ?? Infinity;
    const [flight] = this.slow;
    if (flight && flight.at < wake) {
      this.slow.shift();
      this.saga.now = flight.at;
      this.receive(flight.run, { ...flight.attempt, ms: 0 });
    } else if (wake < Infinity) {
      this.saga.now = wake;
      this.send({ type: 'tick' });
    }
    return flight !== undefined || wake < Infinity;
  }
}
