import type { Agent, Budget, WorkerManifest } from './agent';
import type { Json, JsonObject } from './json';
import type { Script } from './script';

/** The version of the Plan and of all that a saga stores. See docs/upgrading.md before changing a stored type. */
export const FORMAT = 1;

/** A checked blueprint with every file that it names. It is plain JSON, and is pinned when a saga starts. */
export interface Plan {
  format: number;
  name: string;
  version: string | null;
  namespace: string;
  description?: string;
  inputSchema?: JsonObject;
  /** Set when the steps form a graph: how many nodes run at once. Otherwise they run in file order. */
  maxParallel?: number;
  budget?: Budget;
  onFailure: 'compensate' | 'pause';
  /** The manifests that actions name, by the key in their `worker`. */
  workers?: Record<string, WorkerManifest>;
  nodes: PlanNode[];
}

/** A top-level step. One that does not repeat has no `loop`, and is the only step of its `body`. */
export interface PlanNode {
  id: string;
  /** In a graph, the indexes of the nodes that must finish first. */
  needs?: number[];
  body: Step[];
  loop?: Loop;
}

export type Loop = LoopBase &
  (
    | { mode: 'foreach'; items: { path: string } | { list: Json[] }; parallel: number }
    | { mode: 'until' | 'while'; condition: Condition }
  );

interface LoopBase {
  name?: string;
  maxIterations: number;
  /**
   * `self`: one step repeats itself, and its rows are `id[0]`. Otherwise rows are `id[0].step`,
   * and the body's ids are `local` to the loop or `exported` to the steps after it.
   */
  ids: 'self' | 'local' | 'exported';
  /** Read once, on entry. */
  when?: Condition;
  /** Asked once, before the loop. */
  approval?: Approval;
  /** Read against the aggregate when the loop ends. Never `needs_input`. */
  gates?: OutputGate[];
  intervalSeconds?: number;
  /** What `when`, `items`, `condition` and the messages of `gates` read. */
  reads?: Reads;
}

export interface Step extends Work {
  id: string;
  name?: string;
  when?: Condition;
  /** Name → JSONPath into the output. Without it, and without tool facts, the facts are the output's fields. */
  facts?: Record<string, string>;
  outputSchema?: JsonObject;
  /** CEL. */
  policy?: string;
  gates?: OutputGate[];
  /** A person approves before the step runs. */
  approval?: Approval;
  /** A person reviews a reason step's output, and may send it back `revisions` times. */
  review?: Approval & { revisions: number };
  /** Who may answer `ask_human` and `needs_input`. Without it, anyone may. */
  answerers?: Approval;
  /** A non-zero exit is a result: `continue-on-error`, or the loop's condition or a body `when` reads this step. */
  toleratesExit?: boolean;
  onCrash: 'retry' | 'fail';
  budget?: Budget;
  undo?: Work;
  /** What every expression of the step reads, those of its undo too. */
  reads?: Reads;
}

/** What a step and an undo have in common. The blueprint's and the loop's `env` and `workdir` are already merged in. */
export interface Work {
  action: Action;
  with?: Record<string, Value>;
  attempts: number;
  /** The wait before the second attempt. It doubles each time. */
  backoffSeconds: number;
  timeoutSeconds: number;
  taskQueue?: string;
  env?: Record<string, EnvPart[]>;
  /** A template. A relative path starts at the worker's directory. */
  workdir?: string;
}

export type Action =
  | { kind: 'handler'; name: string }
  | { kind: 'activity'; name: string }
  | { kind: 'mcp'; tool: string; worker: string }
  | { kind: 'shell'; shell: 'bash' | 'sh'; script: Script; parseJson?: boolean }
  | { kind: 'reason'; prompt: Prompt; agent: Agent; worker?: string }
  | { kind: 'sleep'; seconds: number };

export interface Prompt {
  syntax: 'go' | 'jinja';
  source: string;
  /** If not, the answer to a `needs_input` gate is appended. */
  readsAnswer?: boolean;
}

export type Value = { from: string } | { cel: string } | { template: string } | { value: Json };

/** A piece of an `env` value: a template, or `${NAME}`, which only the worker resolves. */
export type EnvPart = string | { env: string };

export type Condition = { cel: string } | { guards: Guard[] };

export type Guard = { path: string; equals: Json } | { path: string; exists: boolean };

export type OutputGate = {
  /** A dotted path into the output. */
  field: string;
  equals: Json;
  /** A template. */
  message?: string;
} & ({ action: 'fail' | 'needs_input' } | { action: 'skip_to'; node: number });

export interface Approval {
  /** Names and `role:ROLE`. Without it, anyone may decide. */
  approvers?: string[];
  preventSelfApproval?: boolean;
  minApprovals: number;
  timeoutSeconds?: number;
}

/** The engine keeps, and puts in scope, only what is listed here. A computed name lists all that it could mean. */
export interface Reads {
  steps?: Read[];
  /** The indexes of the nodes read as `loops.ID`. */
  loops?: number[];
}

/** The latest result of `body[step]` of a node, or a loop's aggregate with those of its large fields that are read. */
export type Read = { node: number; step: number } | { node: number; last: boolean; iterations: boolean };

export type StepKind = 'commit' | 'reason' | 'sleep';

export function kindOf({ kind }: Action): StepKind {
  return kind === 'reason' || kind === 'sleep' ? kind : 'commit';
}

/** Every step and undo of a plan. */
export function worksOf(plan: Plan): { step: Step; work: Work }[] {
  return plan.nodes.flatMap(({ body }) =>
    body.flatMap((step) => (step.undo ? [step, step.undo] : [step]).map((work) => ({ step, work }))),
  );
}

/** `index` counts from 0, and is 0 outside a loop. */
export function rowId(node: { id: string; loop?: Pick<Loop, 'ids'> }, index: number, step: { id: string }): string {
  if (!node.loop) return node.id;
  return node.loop.ids === 'self' ? `${node.id}[${index}]` : `${node.id}[${index}].${step.id}`;
}
