import { createState, openSaga, statusOf } from '../../engine';
import {
  isObject,
  type Gate,
  type Json,
  type JsonObject,
  type Plan,
  type PlanNode,
  type Step,
  type Task,
} from '../../plan';
import { ANY, lookUp, namesOf, UNDO, type Named } from '../cues';
import { applyDecision } from '../decisions';
import { Driver, EPOCH, type Attempt } from '../driver';
import { SimulationError } from '../error';
import { attemptOf, readOutcomes, type OutcomeCues } from '../outcomes';
import { demandsOf, type Demands } from './demand';
import { Placeholders } from './placeholders';
import { Supposer } from './supposer';
import { UndoChecker } from './undo-check';

export interface DryRunOptions {
  /** Checked already. Without it, the input is its defaults, and placeholders for the rest. */
  input?: Json;
  /** As `simulate` takes them, and not yet checked. */
  outcomes?: unknown;
  /** A row that reports a failure on every attempt. A step's id stands for its first row. */
  fail?: string;
  checkUndo?: boolean;
}

/** One way through a plan on the real engine, with placeholders for every result that is not scripted. */
export class Walk {
  readonly unknown = new Placeholders();
  readonly supposer: Supposer;
  readonly checker?: UndoChecker;
  readonly driver: Driver;
  /** The tasks that have an `env` or a `workdir`, which rows do not keep, by `seq`. */
  readonly settings = { forward: new Map<number, Task>(), undo: new Map<number, Task>() };
  /** The row that `fail` named, once it is reached. */
  failed?: string;
  /** The saga paused, and was cancelled to show what that would undo. */
  paused = false;

  private readonly outcomes: OutcomeCues;
  private readonly demands: Demands;
  private readonly targets: Named[];

  constructor(
    readonly plan: Plan,
    private readonly options: DryRunOptions,
  ) {
    const { input, outcomes = {}, fail, checkUndo } = options;
    const { unknown } = this;
    this.outcomes = readOutcomes(plan, outcomes);
    this.targets = fail === undefined ? [] : targetsOf(plan, fail);
    this.demands = demandsOf(plan, lengthsOf(plan, this.targets, Object.keys(outcomes as object)));
    this.checker = checkUndo ? new UndoChecker(plan, unknown) : undefined;
    this.supposer = new Supposer(unknown, this.checker?.inspect.bind(this.checker));

    // How long a saga takes is not known, and a loop that is supposed to take every pass must not spend it.
    const untimed = { ...plan, budget: plan.budget && { ...plan.budget, wallSeconds: undefined } };
    const state = createState(
      untimed,
      {
        id: unknown.label('saga.id'),
        traceId: unknown.label('saga.trace_id'),
        startedBy: 'starter',
        input: input === undefined ? this.inventInput() : input,
        workdir: unknown.label('workdir'),
        readOnly: [],
      },
      EPOCH,
    );
    this.driver = new Driver(openSaga(untimed, state, { evaluator: this.supposer, pageBytes: Infinity }), {
      perform: (task, step) => this.perform(task, step),
      decide: (gate) => this.decide(gate),
    });
  }

  async run(): Promise<void> {
    const { driver } = this;
    driver.send({ type: 'tick' });
    await driver.settle();
    this.paused = statusOf(driver.saga) === 'PAUSED';
    if (!this.paused) return;
    // A cancel puts its own error in the place of the one that matters.
    const { error } = driver.saga.state;
    driver.send({ type: 'cancel' });
    await driver.settle();
    driver.saga.state.error = error;
  }

  private inventInput(): Json {
    const { inputSchema } = this.plan;
    const invented = this.unknown.invent('input', inputSchema, this.demands.input);
    const defaults = Object.entries(isObject(inputSchema?.properties) ? inputSchema.properties : {}).flatMap(
      ([name, schema]) => (isObject(schema) && schema.default !== undefined ? [[name, schema.default] as const] : []),
    );
    return isObject(invented) && defaults.length > 0 ? { ...invented, ...Object.fromEntries(defaults) } : invented;
  }

  private perform(task: Task, step: Step): Attempt {
    const { row, undo } = task;
    if (task.env ?? task.workdir) this.settings[undo ? 'undo' : 'forward'].set(task.seq, task);
    if (!undo && this.isTarget(row, step)) {
      this.failed = row;
      return attemptOf(task, { error: 'supposed to fail' });
    }
    const prefix = undo ? UNDO : '';
    const cue = this.outcomes.take(row, prefix) ?? this.outcomes.take(ANY, prefix);
    if (typeof cue === 'object') return attemptOf(task, cue);
    return { outcome: { kind: 'completed', ...(undo ? { output: {} } : this.inventResult(row, step)) } };
  }

  private isTarget(row: string, step: Step): boolean {
    if (this.failed !== undefined) return row === this.failed;
    return this.targets.some(
      (target) => target.step === step && (target.index === undefined || row === this.options.fail),
    );
  }

  private inventResult(row: string, step: Step): { output: Json; facts?: JsonObject } {
    const { action } = step;
    const output = this.unknown.invent(row, schemaOf(step), this.demands.outputs.get(step));
    if (action.kind !== 'reason' || !action.agent.facts) return { output };
    const buckets = action.agent.facts.map(({ into, fields }) => {
      const schema = { properties: Object.fromEntries(Object.keys(fields).map((name) => [name, {}])) };
      return [into, this.unknown.invent(`${row}.facts.${into}`, schema)] as const;
    });
    return { output, facts: Object.fromEntries(buckets) };
  }

  /** Everyone approves. A question is answered only if the step has a new outcome to follow the answer. */
  private decide(gate: Gate): boolean {
    const asks = gate.kind === 'question' || gate.kind === 'input';
    if (asks && !this.outcomes.hasFresh(gate.row)) return false;
    const decision = asks ? ({ kind: 'answer', text: this.unknown.label('answer') } as const) : 'approve';
    return applyDecision(decision, gate, this.driver) === undefined;
  }
}

const SHELL_FIELDS = { ok: {}, exitCode: {}, stdout: {}, stderr: {} };

function schemaOf({ action, outputSchema }: Step): JsonObject | undefined {
  if (action.kind === 'shell') {
    const declared = outputSchema?.properties;
    return { ...outputSchema, properties: { ...SHELL_FIELDS, ...(isObject(declared) && declared) } };
  }
  return (
    outputSchema ?? (action.kind === 'reason' && action.agent.simple ? { properties: { summary: {} } } : undefined)
  );
}

function targetsOf(plan: Plan, row: string): Named[] {
  const where = `--fail ${row}`;
  const targets = lookUp(namesOf(plan), row, where);
  for (const { node, step } of targets) {
    if (!step)
      throw new SimulationError(`${where}: it is a loop. Name a row, such as "${row}[0].${node.body[0]?.id ?? ''}".`);
    if (step.action.kind === 'sleep') throw new SimulationError(`${where}: the step only waits, so it cannot fail.`);
  }
  return targets;
}

/** A list that is not known is supposed long enough to have every row that is named. */
function lengthsOf(plan: Plan, targets: Named[], scripted: string[]): Map<PlanNode, number> {
  const names = namesOf(plan);
  const rows = scripted
    .filter((name) => name.includes('['))
    .flatMap((name) => lookUp(names, name.replace(UNDO, ''), name));
  const lengths = new Map<PlanNode, number>();
  for (const { node, index = 0 } of [...targets, ...rows])
    lengths.set(node, Math.max(lengths.get(node) ?? 1, index + 1));
  return lengths;
}
