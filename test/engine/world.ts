import assert from 'node:assert/strict';
import { placeOf } from './blueprints';

/** The sandbox that jest runs in has its own Object, which strict deep equality would tell apart. */
export const same = (actual, expected, what) =>
  assert.equal(JSON.stringify(actual), JSON.stringify(expected), `${what}: ${JSON.stringify({ actual, expected })}`);

/**
 * The world outside a saga: what was done to it, what was undone, and what people approved. It learns of these from tasks,
 * outcomes and decisions alone, and throws when a task breaks a guarantee.
 */
export class World {
  /** By idempotency key. */
  effects = new Map();
  /** By token, the effect that gave it. */
  sources = new Map();
  /** By the id of a row or a loop. */
  grants = new Map();
  approvers = new Map();
  undoing;
  log = [];

  constructor(public blueprint) {}

  get standing() {
    return [...this.effects.values()].filter(({ step, taken, gone }) => step.undo && taken && !gone);
  }

  /** `view` gives the saga as its users see it. */
  begin(task, view) {
    this.log.push(`${task.undo ? 'undo ' : ''}${task.row} ${task.key} ${task.attempt}`);
    if (task.undo) this.beginUndo(task, view);
    else this.beginWork(task, view);
  }

  beginWork(task, view) {
    const { row, key, seq } = task;
    const place = placeOf(this.blueprint, row);
    const { node, index, step } = place;
    const args = task.job.arguments ?? view().rows[seq].resolved_arguments;
    const effect = this.effects.get(key) ?? { ...place, row, token: null };
    this.effects.set(key, effect);
    assert.equal(effect.row, row, 'two rows share a key');
    assert(!effect.running && !effect.gone && !effect.undoKey, `${row} runs under a key that is busy or undone`);
    assert(!effect.finished, `${row} runs again after it finished`);
    if (effect.seq === seq) same(args, effect.args, `${row} changed its arguments between attempts`);
    else if (effect.seq !== undefined) assert(effect.taken && !step.undo, `${row} took over a key without cause`);
    Object.assign(effect, { seq, args, running: true });

    assert(!node.loop || index < node.bound, `${row} is past its loop's bound`);
    assert(!this.standing.some((other) => other !== effect && other.row === row), `${row} runs on top of itself`);
    assert(!(step.policy && step.action !== 'reason' && args.answer === 'forbidden'), `${row} runs against its policy`);
    for (const source of Object.values(args).flatMap((token) => this.sources.get(token) ?? [])) {
      assert(source.seq < seq, `${row} reads a row with a higher forward_seq`);
      assert(!source.gone && !source.undoKey, `${row} builds on undone work`);
    }
    if (node.gated) assert(this.grants.has(node.id), `${row} runs in a loop that is not approved`);
    if (step.gated) {
      const grant = this.grants.get(row);
      same(args, grant?.args, `${row} runs with what nobody approved`);
      assert(!grant.usedBy?.taken || grant.usedBy === effect, `${row} takes a second effect on one approval`);
      grant.usedBy = effect;
    }
    const running = [...this.effects.values()].filter((each) => each.running);
    assert(running.filter((each) => each.node === node).length <= node.parallel, `${node.id} runs too many at once`);
    assert(new Set(running.map((each) => each.node)).size <= this.blueprint.width, 'too many steps run at once');
  }

  effectOf({ seq }) {
    return [...this.effects.values()].find((effect) => effect.seq === seq);
  }

  beginUndo(task, view) {
    const { row, key, seq } = task;
    const effect = this.effectOf(task);
    assert(effect?.taken, `${row} is undone, and had no effect`);
    assert(!effect.gone, `${row} is undone twice`);
    assert(!effect.running, `${row} is undone while it runs`);
    assert(!this.undoing, 'two undos run at once');
    assert(!this.effects.has(key) && (effect.undoKey ?? key) === key, `the undo of ${row} has the wrong key`);
    same(task.job.arguments, { arguments: effect.args, token: effect.token }, `the undo of ${row} lacks its own data`);
    if (!effect.undoKey) {
      const { status, rows } = view();
      const higher = this.standing.filter((other) => other.seq > seq);
      if (status === 'COMPENSATING') {
        assert(higher.length === 0, `${row} is undone before ${higher[0]?.row}`);
        assert(![...this.effects.values()].some(({ running }) => running), `${row} is undone while work runs`);
      } else {
        assert(rows[seq].superseded, `${row} is undone in a saga that has not failed`);
        assert(!higher.some((other) => rows[other.seq].superseded), `${row} is reset out of order`);
      }
    }
    effect.undoKey = key;
    this.undoing = effect;
  }

  end(task, outcome) {
    const effect = this.effectOf(task);
    if (task.undo) {
      this.undoing = undefined;
      effect.gone = outcome.kind === 'completed';
      return;
    }
    const unknown = outcome.kind === 'lost' || outcome.effect === 'unknown';
    effect.running = false;
    effect.finished = outcome.kind === 'completed' || outcome.effect === 'refused';
    effect.taken ||= effect.finished || unknown || outcome.wrote;
    if (!outcome.output) return;
    effect.token = outcome.output.token;
    this.sources.set(effect.token, effect);
  }

  /** The engine has accepted an approval at a gate before a step or a loop. */
  approve(gate, { actor, roles = [], gate_id = gate.gate_id }) {
    const { node, step } = placeOf(this.blueprint, gate.row);
    assert.equal(gate_id, gate.gate_id, 'an approval counts for another gate');
    const allowed = !step || actor === 'lee' || (actor !== 'dana' && roles.includes('ops'));
    assert(allowed, `${actor} may not approve ${gate.row}`);
    const people = new Set(this.approvers.get(gate_id)).add(actor);
    this.approvers.set(gate_id, people);
    if (people.size >= (step?.quorum ? 2 : 1)) this.grants.set(step ? gate.row : node.id, { args: gate.arguments });
  }

  /** The engine has accepted a `retry` or a `skip_undo` of a row that was stuck. */
  giveUp(name, seq, task) {
    if (task) this.end(task, { kind: 'lost' });
    const effect = this.effectOf({ seq });
    if (name === 'skip_undo') effect.gone = effect.step.undo;
  }

  /** Holds at any time. */
  check(view) {
    const { rows, status, error } = view;
    same(
      rows.map((row) => row.forward_seq),
      [...Array(view.row_count).keys()],
      'forward_seq has a gap or a repeat',
    );
    const current = new Map(rows.filter((row) => !row.superseded).map((row) => [row.id, row]));
    assert.equal(current.size, rows.filter((row) => !row.superseded).length, 'two current rows share an id');
    this.checkReads(current);
    if (!view.ended_at && status !== 'PAUSED') return;

    const open = rows.filter((row) => ['PENDING', 'RUNNING', 'AWAITING_HUMAN'].includes(row.status));
    same([open, view.gates], [[], []], `something is open in a saga that is ${status}`);
    const standing = this.standing.sort((a, b) => b.seq - a.seq);
    if (error)
      same(
        view.remaining_undo,
        standing.map(({ row }) => row),
        'remaining_undo is wrong',
      );
    for (const { row, seq } of standing) {
      assert(!error || status === 'PAUSED', `${row} was never undone`);
      assert(!rows[seq].superseded, `${row} was reset and never undone`);
    }
    if (!error) this.checkComplete(view, current);
  }

  checkReads(current) {
    const idOf = (node, index, step) =>
      !node.loop ? node.id : `${node.id}[${index}]${node.self ? '' : `.${step.id}`}`;
    const rows = {
      at: (...place) => current.get(idOf(...place)),
      count: (node) => [...Array(node.bound).keys()].filter((index) => rows.at(node, index, node.body[0])).length,
    };
    for (const { id, resolved_arguments: args } of current.values()) {
      const { index, step } = placeOf(this.blueprint, id);
      if (!args) continue;
      const expected = step.sources.map((source) => source.expected(rows, index));
      same(
        expected.map((_, at) => args[`saw${at}`]),
        expected,
        `${id} read the wrong results`,
      );
    }
  }

  checkComplete({ loops }, current) {
    for (const { id, status } of current.values()) {
      assert(status === 'COMPLETED' || status === 'SKIPPED', `${id} is ${status} in a saga that completed`);
    }
    for (const node of this.blueprint.nodes) {
      const { status, iteration = 1 } = loops[node.id] ?? {};
      if (status === 'skipped') continue;
      if (node.shape === 'foreach') assert.equal(iteration, node.bound, `${node.id} dropped an item`);
      const rows = [...current.keys()].filter((id) => placeOf(this.blueprint, id).node === node);
      assert.equal(rows.length, iteration * node.body.length, `${node.id} lacks a row`);
    }
  }
}
