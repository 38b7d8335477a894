import {
  lookupPath,
  renderJinja,
  renderScript,
  renderTemplate,
  resolveValue,
  testCondition,
  type Scope,
} from '../expr';
import {
  itemAt,
  KiB,
  rowId,
  type Action,
  type Condition,
  type Json,
  type Notice,
  type Outcome,
  type Plan,
  type PlanNode,
  type Position,
  type SagaError,
  type SignalName,
  type Step,
  type StoredRow,
  type Task,
  type Value,
} from '../plan';
import type { Progress, State, Timer } from './state';

/** A dry run brings its own, to suppose what it cannot know. */
export interface Evaluator {
  test(condition: Condition, scope: Scope, purpose: 'when' | 'until' | 'while' | 'policy'): boolean;
  value(value: Value, scope: Scope): Json;
  items(path: string, scope: Scope): Json | undefined;
  text: typeof renderTemplate;
  script: typeof renderScript;
  jinja: typeof renderJinja;
}

export const EVALUATOR: Evaluator = {
  test: testCondition,
  value: resolveValue,
  items: lookupPath,
  text: renderTemplate,
  script: renderScript,
  jinja: renderJinja,
};

export type Event =
  /** Time has passed. The first one starts the saga. */
  | { type: 'tick' }
  | { type: 'outcome'; seq: number; ticket: number; outcome: Outcome }
  /** The task's work has ignored its stop signal past the grace period. */
  | { type: 'overdue'; seq: number; ticket: number }
  /** `outputProblem` says how an edited output breaks the schema that `schemaForEdit` gave. */
  | { type: 'signal'; name: SignalName; payload: unknown; outputProblem?: string }
  | { type: 'cancel' }
  /** The answer to `read`. */
  | { type: 'page'; rows: StoredRow[] }
  /** The state has moved to a new driver, which needs every unanswered command again. */
  | { type: 'continued' };

export interface RunCommand {
  type: 'run';
  ticket: number;
  task: Task;
  taskQueue?: string;
  /** The work may be run again if its worker goes away. */
  repeatable: boolean;
  /** Offer it to every worker, not first to this one. */
  anywhere: boolean;
}

export type Command =
  | RunCommand
  /** Answer `unstarted` for forward tasks that are not yet sent. With `interrupt`, also tell the rest to stop. */
  | { type: 'withdraw'; interrupt: boolean }
  /** Wait no longer for this task. */
  | { type: 'abandon'; ticket: number }
  | { type: 'seal'; page: number; rows: StoredRow[] }
  /** Give the page back. It is not asked for twice. */
  | { type: 'read'; page: number }
  | { type: 'notify'; notice: Notice };

/** A plan and its state. `transition` changes the state in place, since a copy for each step would cost too much. */
export interface Saga {
  readonly plan: Plan;
  readonly state: State;
  readonly evaluator: Evaluator;
  /** Settled rows are sealed in pages of about this size. */
  readonly pageBytes: number;
  /** The time of the event in hand, and the commands that it has led to. */
  now: number;
  commands: Command[];
}

export function openSaga(
  plan: Plan,
  state: State,
  { evaluator = EVALUATOR, pageBytes = 768 * KiB }: { evaluator?: Evaluator; pageBytes?: number } = {},
): Saga {
  return { plan, state, evaluator, pageBytes, now: state.startedAt, commands: [] };
}

export function nodeAt({ plan }: Saga, node: number): PlanNode {
  return itemAt(plan.nodes, node);
}

export function progressAt({ state }: Saga, node: number): Progress {
  return itemAt(state.nodes, node);
}

export function stepAt(saga: Saga, { node, step }: Position): Step {
  return itemAt(nodeAt(saga, node).body, step);
}

export function rowAt({ state }: Saga, seq: number): StoredRow {
  return itemAt(state.rows, seq);
}

export function idAt(saga: Saga, position: Position): string {
  return rowId(nodeAt(saga, position.node), position.index, stepAt(saga, position));
}

export function isFinished({ status }: Progress): boolean {
  return status === 'done' || status === 'skipped';
}

export function isHarmless({ state }: Saga, action: Action): boolean {
  if (action.kind === 'reason') return action.agent.tools.length === 0;
  return action.kind === 'sleep' || (action.kind === 'handler' && state.readOnly.includes(action.name));
}

export function keyOf({ state }: Saga, row: StoredRow, undo: boolean): string {
  return `${state.traceId}-${row.keySeq ?? row.seq}${undo ? '-undo' : ''}`;
}

export function setTimer({ state: { timers } }: Saga, timer: Timer): void {
  timers.splice(timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
}

export function clearTimers({ state }: Saga, which: (timer: Timer) => boolean): void {
  state.timers = state.timers.filter((timer) => !which(timer));
}

/** Nothing new starts after this. The first error is the saga's. */
export function halt(saga: Saga, error: SagaError, interrupt = false): void {
  const { state } = saga;
  if (state.phase === 'running') {
    state.phase = 'stopping';
    state.error = error;
  } else if (state.phase !== 'stopping' || !interrupt || state.interrupted) {
    return;
  }
  state.interrupted = interrupt;
  saga.commands.push({ type: 'withdraw', interrupt });
}
