import { checkOutput } from '../execute/output';
import {
  isObject,
  messageOf,
  NO_USAGE,
  sagaError,
  type Json,
  type JsonObject,
  type Outcome,
  type Plan,
  type ShellJob,
  type Task,
  type Usage,
} from '../plan';
import { ANY, asJson, checkFields, Cues, lookUp, namesOf, UNDO } from './cues';
import { CANCELLED, type Attempt } from './driver';
import { SimulationError } from './error';

/** How one attempt ends. It has at most one of the first six keys; with none, it completes. */
export interface ScriptedOutcome {
  /** It completes with this. For a script, whichever of `ok`, `exitCode`, `stdout` and `stderr` are left out follow. */
  output?: unknown;
  /** It reports its own failure, with this message. */
  error?: string;
  /** It runs out of time, so nobody knows if it took effect. */
  timeout?: boolean;
  /** Its worker dies under it. */
  crash?: boolean;
  /** The saga is cancelled while it runs. */
  cancel?: boolean;
  /** A model calls `ask_human` with this question. The next outcome follows the answer. */
  ask?: string;
  /** The facts that a reason step reads from its tools. */
  facts?: Record<string, unknown>;
  /** What a reason step spends. The default is one turn. */
  usage?: Partial<Usage>;
  /** How long it takes on the simulated clock. */
  seconds?: number;
}

/** What a step or an undo was asked to do. */
export interface ScriptedCall {
  row: string;
  attempt: number;
  idempotencyKey: string;
  arguments: JsonObject;
  prompt?: string;
  script?: string;
}

export type OutcomeFunction = (call: ScriptedCall) => ScriptedOutcome | Promise<ScriptedOutcome>;

/** By a row's id, a step's id or `*`, and for an undo the same after `undo:`. */
export type Outcomes = Record<string, ScriptedOutcome | OutcomeFunction | (ScriptedOutcome | OutcomeFunction)[]>;

export type OutcomeCues = Cues<ScriptedOutcome | OutcomeFunction>;

const ENDINGS = {
  output: 'any',
  error: 'string',
  timeout: 'boolean',
  crash: 'boolean',
  cancel: 'boolean',
  ask: 'string',
};
const FIELDS = { ...ENDINGS, facts: 'object', usage: 'object', seconds: 'number' };
const USAGE = Object.fromEntries(Object.keys(NO_USAGE).map((key) => [key, 'number']));

export function readOutcomes(plan: Plan, given: unknown): OutcomeCues {
  const names = namesOf(plan);
  return new Cues('outcomes', given, (value, name, where) => {
    const undo = name.startsWith(UNDO);
    const id = undo ? name.slice(UNDO.length) : name;
    const named = id === ANY ? undefined : lookUp(names, id, where);
    const [first] = named ?? [];
    if (first && !first.step) {
      throw new SimulationError(
        `${where}: it is a loop. Name one of its steps, such as "${first.node.body[0]?.id ?? ''}".`,
      );
    }
    if (named?.every(({ step }) => (undo ? !step?.undo : step?.action.kind === 'sleep'))) {
      throw new SimulationError(
        `${where}: ${undo ? 'the step has no undo' : 'the step only waits, and has no outcome'}.`,
      );
    }
    return typeof value === 'function' ? (value as OutcomeFunction) : readOutcome(value, where);
  });
}

export function readOutcome(value: unknown, where: string): ScriptedOutcome {
  if (!isObject(value)) throw new SimulationError(`${where}: an outcome is a map, such as { output: { id: 7 } }.`);
  checkFields(value, FIELDS, where, ' What a step returns goes under "output".');
  const { usage = {}, seconds = 0 } = value as ScriptedOutcome;
  checkFields(usage, USAGE, `${where} usage`);
  if (!(seconds >= 0 && seconds < Infinity)) throw new SimulationError(`${where}: "seconds" must be 0 or more.`);
  const endings = Object.keys(ENDINGS).filter(
    (key) => value[key] !== undefined && (key === 'output' || value[key] !== false),
  );
  if (endings.length > 1) throw new SimulationError(`${where}: it has "${endings.join('" and "')}". Keep one.`);
  try {
    return asJson(value);
  } catch (thrown) {
    throw new SimulationError(`${where}: it is not JSON: ${messageOf(thrown)}`);
  }
}

export function timedOut({ timeoutMs }: Task): Outcome & { kind: 'failed' } {
  const error = sagaError('STEP_TIMED_OUT', `it ran out of time after ${timeoutMs / 1000} s`);
  return { kind: 'failed', effect: 'unknown', error };
}

export function attemptOf(task: Task, scripted: ScriptedOutcome): Attempt {
  const ms = (scripted.seconds ?? 0) * 1000;
  if (scripted.timeout || ms > task.timeoutMs) return { outcome: timedOut(task), ms: task.timeoutMs };
  return { outcome: outcomeOf(task, scripted), ms, cancels: scripted.cancel };
}

function outcomeOf(task: Task, { output = {}, error, crash, cancel, ask, facts, usage }: ScriptedOutcome): Outcome {
  const { job, row, undo } = task;
  const spent = job.kind === 'reason' ? { ...NO_USAGE, turns: 1, ...usage } : undefined;
  if (crash) return { kind: 'lost', cause: 'crash' };
  if (cancel) {
    if (undo)
      throw new SimulationError(`The undo of ${row} is scripted to be cancelled, and nothing can cancel an undo.`);
    return CANCELLED;
  }
  if (error !== undefined)
    return { kind: 'failed', effect: 'none', error: sagaError('STEP_FAILED', error), usage: spent };
  if (ask !== undefined) {
    if (job.kind === 'reason' && job.agent.tools.includes('ask_human'))
      return { kind: 'asked', question: ask, usage: spent };
    throw new SimulationError(`${row} is scripted to ask, and only a reason step with the tool ask_human can.`);
  }
  if (facts && !(job.kind === 'reason' && job.agent.facts)) {
    throw new SimulationError(`${row} is scripted with facts, and it reads none from tools. Give its "output" alone.`);
  }
  return checkOutput(task, {
    kind: 'completed',
    output: job.kind === 'shell' ? shellOutput(row, job, output as Json) : (output as Json),
    facts: job.kind === 'reason' && job.agent.facts ? ((facts ?? {}) as JsonObject) : undefined,
    usage: spent,
  });
}

function shellOutput(row: string, { parseJson }: ShellJob, given: Json): JsonObject {
  const where = `The output of ${row}, which is a script`;
  if (!isObject(given)) throw new SimulationError(`${where}, must be a map, such as { stdout: "done" }.`);
  const { ok, exitCode = ok === false ? 1 : 0, stdout, stderr = '', truncated, ...fields } = given;
  const types = { ok: 'boolean', exitCode: 'number', stdout: 'string', stderr: 'string', truncated: 'boolean' };
  checkFields(parseJson ? { ok, exitCode, stdout, stderr, truncated } : given, types, where);
  if (ok !== undefined && ok !== (exitCode === 0)) throw new SimulationError(`${where}: "ok" and "exitCode" disagree.`);
  if (parseJson && exitCode === 0 && stdout !== undefined && Object.keys(fields).length === 0) {
    throw new SimulationError(
      `${where} with "parse: json": give the fields themselves, not the "stdout" that holds them.`,
    );
  }
  const printed = parseJson ? JSON.stringify(fields) : '';
  return {
    ...fields,
    ok: exitCode === 0,
    exitCode,
    stdout: stdout ?? printed,
    stderr,
    ...(truncated && { truncated }),
  };
}
