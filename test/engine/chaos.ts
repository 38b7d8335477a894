import assert from 'node:assert/strict';
import { previewRecovery } from '../../src/engine';
import { completed, copy, CRASH, Driver, failed, timedOut } from './driver';
import { same, World } from './world';

const JUNK = [null, 7, 'n0', [], {}, { row: 'n0' }, { row: 7, actor: 'lee' }, { row: '__proto__', actor: 'lee' }];
const SIGNALS = ['approve', 'reject', 'answer', 'revise', 'retry', 'resume', 'skip_undo'];
const PEOPLE = [{ actor: 'lee' }, { actor: 'kim', roles: ['ops'] }, { actor: 'dana' }, { actor: 'sam' }];
const MAX_MOVES = 5000;

/**
 * Plays a saga to its end against a `World`. `rolls` decides all that happens to it. Once they run out, all goes well.
 * With `slowPages`, other events can come between the request for a page and its arrival.
 */
export class Chaos extends Driver {
  world;
  rolls;
  tokens = 0;
  /** Payloads that were accepted, to be sent again late. */
  sent = [];
  /** What has happened, so that a test can tell that its scenarios reach it. */
  seen = new Set();

  constructor(
    blueprint,
    plan,
    rolls,
    public options = {},
  ) {
    super(plan, { startedBy: 'dana', readOnly: ['look'], pageBytes: options.pageBytes });
    this.world = new World(blueprint);
    this.rolls = [...rolls];
    this.onRun = ({ task }) => this.world.begin(task, () => this.view);
  }

  roll(sides) {
    return (this.rolls.shift() ?? 0) % sides;
  }

  pick(items) {
    return items[this.roll(items.length)];
  }

  /** Each choice is a weight and a function. */
  choose(...choices) {
    return this.pick(choices.flatMap(([weight, choice]) => Array(Number(weight)).fill(choice)))();
  }

  send(event) {
    if (this.options.slowPages) this.apply(event);
    else super.send(event);
  }

  play() {
    this.send({ type: 'tick' });
    for (let moves = 0; ; moves++) {
      assert(moves < MAX_MOVES, 'the saga never ends');
      if (this.options.handOverAt?.(moves)) this.handOver();
      const { view } = this;
      if (this.asked === undefined) this.world.check(view);
      this.seen.add(view.status).add(view.error?.code);
      if (view.ended_at && this.rolls.length === 0) return this;
      this.move(view);
    }
  }

  move({ status, gates, stuck, ended_at }) {
    const halted = status === 'PAUSED' || ended_at !== null;
    const ways = [
      [this.asked === undefined ? 0 : 10, () => this.givePage()],
      [this.out.length > 0 ? 40 : 0, () => this.finishTask()],
      [gates.length > 0 ? 20 : 0, () => this.decideGate(this.pick(gates))],
      [stuck.length > 0 ? 20 : 0, () => this.unstick(this.pick(stuck))],
      [this.wake === undefined ? 0 : 3, () => this.sleep()],
      [status === 'PAUSED' ? 4 : 0, () => this.send({ type: 'cancel' })],
      [halted ? 20 : 0, () => this.recover()],
    ];
    assert(
      ways.some(([weight]) => weight),
      `the saga is ${status}, and waits for nothing`,
    );
    const { rewind } = this.saga.state;
    this.choose(...ways, [
      rewind ? 4 : 1,
      () => this.choose([2, () => this.junk()], [1, () => this.send({ type: 'cancel' })]),
    ]);
  }

  sleep() {
    this.now = this.wake;
    this.send({ type: 'tick' });
  }

  output() {
    const verdict = this.pick(['ok', 'ok', 'ok', 'ask', 'skip', 'fail']);
    return { token: `t${this.tokens++}`, verdict, flag: this.roll(2) === 0 };
  }

  finishTask() {
    const command = this.pick(this.out.toSorted((a, b) => a.ticket - b.ticket));
    const { task, ticket } = command;
    const talks = task.job.kind === 'reason';
    const outcome = this.choose(
      [task.undo ? 20 : 40, () => completed(this.output())],
      [talks ? 15 : 0, () => ({ kind: 'moved', next: 'tool', wrote: this.roll(2) === 1 })],
      [talks ? 8 : 0, () => ({ kind: 'asked', question: 'Which?' })],
      [4, () => failed()],
      [2, () => timedOut()],
      [1, () => timedOut({ output: this.output() })],
      [1, () => failed('refused', 'OUTPUT_INVALID', { output: this.output() })],
      [2, () => CRASH],
      [2, () => ({ kind: 'unstarted' })],
      [1, () => undefined],
    );
    if (!outcome) return this.send({ type: 'overdue', seq: task.seq, ticket });
    this.world.end(task, outcome);
    this.outcome(command, outcome);
  }

  /** The world must hear of a decision before the tasks that it leads to, so they are held until `accepted` has run. */
  signal(name, payload, accepted = () => {}) {
    const { onRun } = this;
    const before = this.view;
    const last = this.state.refused.at(-1);
    const begun = [];
    this.onRun = (command) => begun.push(command);
    this.send({ type: 'signal', name, payload });
    this.onRun = onRun;
    const refused = this.state.refused.at(-1) !== last;
    if (refused) {
      same({ ...this.view, refused: before.refused, revision: before.revision }, before, 'a refusal changed the saga');
    } else {
      const gate = before.gates.find(({ row }) => row === payload?.row);
      if (name === 'approve' && gate.kind === 'approval') this.world.approve(gate, payload);
      this.seen.add(name);
      accepted();
    }
    begun.forEach(onRun);
    return refused ? this.state.refused.at(-1).cause : undefined;
  }

  decideGate({ row, gate_id, kind, approvals, output, answer }) {
    const fresh = PEOPLE.filter(({ actor }) => !approvals.includes(actor));
    const asks = (kind === 'question' || kind === 'input') && answer === null;
    const [name, more] = this.choose(
      [12, () => (asks ? ['answer', { text: this.pick(['red', 'blue', 'forbidden']) }] : ['approve'])],
      [kind === 'review' ? 5 : 0, () => ['revise', { guidance: 'Again' }]],
      [kind === 'review' ? 3 : 0, () => ['approve', { output: { ...output, flag: !output.flag } }]],
      [1, () => ['reject']],
    );
    const payload = { row, ...this.pick([...fresh, ...PEOPLE]), ...(this.roll(8) < 7 && { gate_id }), ...more };
    this.signal(name, payload, () => this.sent.push([name, { ...payload, gate_id }]));
  }

  junk() {
    const late = this.sent.filter(([, { gate_id }]) => !this.state.gates.some((gate) => gate.gate_id === gate_id));
    const [name, payload] =
      late.length > 0 && this.roll(2) ? this.pick(late) : [this.pick(SIGNALS.slice(0, 4)), this.pick(JUNK)];
    assert(this.signal(name, copy(payload)), `${name} ${JSON.stringify(payload)} was accepted`);
  }

  unstick({ row }) {
    const name = this.pick(['retry', 'retry', 'skip_undo']);
    const { overdue, undoing } = this.saga.state;
    const { rows } = this.view;
    const seq = [...overdue, undoing].find((each) => rows[each].id === row);
    const task = this.out.find((command) => command.task.seq === seq)?.task;
    assert.deepEqual(previewRecovery(this.saga, 'retry', row).undo, this.view.remaining_undo);
    const cause = this.signal(name, { row, actor: 'lee', reason: 'seen to' }, () => this.world.giveUp(name, seq, task));
    assert.equal(cause, undefined);
  }

  recover() {
    const ids = this.view.rows.flatMap(({ id }) => [id, id.replace(/\..*/, ''), id.replace(/\[.*/, '')]);
    const cause =
      this.roll(2) === 0 ? this.recoverBy('resume') : this.recoverBy('retry', this.pick([...ids, 'n0', 'n9']));
    const named = /run: retry (.*)$/.exec(cause)?.[1];
    // One retry may pass the operator on to another, but never round in a circle.
    const again = named && /run: retry (.*)$/.exec(this.recoverBy('retry', named))?.[1];
    if (again) assert.equal(this.recoverBy('retry', again), undefined);
  }

  recoverBy(op, row?) {
    const before = this.view.rows;
    const preview = previewRecovery(this.saga, op, row);
    const cause = this.signal(op, { row, actor: 'lee' }, () => this.world.grants.delete(op === 'retry' && row));
    assert.equal(cause, preview.cause);
    if (cause || this.saga.state.rewind) return cause;

    const reset = this.view.rows.filter(
      ({ forward_seq: seq, superseded }) => superseded && before[seq]?.superseded === false,
    );
    const owed = reset.filter(({ forward_seq: seq }) => before[seq].undo?.status === 'PENDING');
    same(preview.undo, owed.map(({ id }) => id).reverse(), 'the preview names the wrong undos');
    for (const { id, forward_seq: seq } of reset) {
      const { step } = this.world.effectOf({ seq }) ?? {};
      if (before[seq].status !== 'COMPLETED' || step.action !== 'write' || step.undo) continue;
      assert(op === 'retry' && preview.irreversible.includes(id), `${op} repeats ${id} with no warning`);
    }
    return undefined;
  }
}
