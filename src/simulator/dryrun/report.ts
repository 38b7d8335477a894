import { showEnv } from '../../engine';
import {
  itemAt,
  type Approval,
  type Call,
  type GateKind,
  type Json,
  type Loop,
  type LoopStatus,
  type Plan,
  type PlanNode,
  type Row,
  type SagaState,
  type SagaView,
  type Step,
  type StoredRow,
} from '../../plan';
import type { Supposition } from './supposer';
import type { UndoCheck } from './undo-check';
import type { Walk } from './walk';
import { worstCaseOf, type WorstCase } from './worst-case';

/** `${NAME}` stands for what the worker will read. */
export interface Setting {
  env: Record<string, string> | null;
  workdir: string | null;
}

export type DryRow = Row & Setting & { undo: Setting | null };

export interface DryLoop {
  id: string;
  mode: Loop['mode'];
  status: LoopStatus;
  max_iterations: number;
  iterations: number;
  /** The number of iterations turns on what is not yet known. */
  supposed: boolean;
  rows: string[];
}

/** A step, or with no `step`, a loop itself. */
export interface Place {
  loop: string | null;
  step: string | null;
}

/** Somewhere that a person may be asked. */
export interface DryGate extends Place {
  kind: GateKind;
  approvers: string[] | null;
  min_approvals: number;
  prevent_self_approval: boolean;
  timeout_seconds: number | null;
  /** The rows at which it opened on this walk. */
  rows: string[];
}

/** What `dryrun --json` prints. */
export interface DryRun extends Pick<SagaState, 'blueprint' | 'version' | 'status' | 'error' | 'gates' | 'stuck'> {
  /** The saga failed where `--fail` said and nowhere else, or not at all; and no undo is stuck or lacks anything. */
  ok: boolean;
  input: Json;
  /** The row that `--fail` named. */
  failed: string | null;
  /** It would pause here. `status` and `undo` are what a cancel would lead to. */
  paused: boolean;
  loops: DryLoop[];
  rows: DryRow[];
  /** The rows that are undone, in order. */
  undo: string[];
  /** The rows that took effect, or may have, and have no undo. */
  standing: string[];
  suppositions: Supposition[];
  people: DryGate[];
  /** The steps that may take effect and have no undo. */
  irreversible: Place[];
  worst_case: WorstCase;
  undo_check: UndoCheck | null;
}

const READING_TOOLS = ['read', 'grep', 'glob', 'ask_human'];

export function placeOf(node: PlanNode, step?: Step): Place {
  return { loop: node.loop ? node.id : null, step: step?.id ?? null };
}

export function nameOf({ loop, step }: Place): string {
  return loop === null || step === null || loop === step ? (loop ?? step ?? '') : `${loop}.${step}`;
}

/** The `nameOf` a row's step. */
export function stepName(row: string): string {
  return row.replace(/\[\d+\]/, '');
}

export function rowsByStep<T extends Row>(rows: T[]): Map<string, T[]> {
  return Map.groupBy(rows, ({ id }) => stepName(id));
}

function stepsOf(plan: Plan, which: (step: Step) => unknown): Place[] {
  return plan.nodes.flatMap((node) => node.body.filter(which).map((step) => placeOf(node, step)));
}

export function reportOf(walk: Walk): DryRun {
  const { plan, driver, failed = null, paused } = walk;
  const view = driver.view();
  const { blueprint, version, status, error, gates, stuck, input } = view;
  const loops = loopsOf(walk, view);
  const lengths = new Map(loops.filter(isMeasured).map(({ id, iterations }) => [id, iterations]));
  const check = undoCheckOf(walk, view.rows);
  return {
    ok: (!error || failed !== null) && stuck.length === 0 && !check?.gaps.length,
    ...{ blueprint, version, status, error, input, failed, paused, gates, stuck, loops },
    rows: view.rows.map((row) => withSettings(walk, row)),
    undo: [...driver.trace.undone].map((seq) => itemAt(view.rows, seq).id),
    standing: view.rows
      .filter(({ forward_seq }) => stands(plan, driver.saga.state.rows[forward_seq]))
      .map(({ id }) => id),
    suppositions: [...walk.supposer.suppositions.values()],
    people: peopleOf(walk),
    irreversible: stepsOf(plan, isIrreversible),
    worst_case: worstCaseOf(plan, ({ id, loop }) =>
      loop?.mode === 'foreach' && 'list' in loop.items ? loop.items.list.length : lengths.get(id),
    ),
    undo_check: check,
  };
}

function isMeasured({ mode, status, supposed }: DryLoop): boolean {
  return mode === 'foreach' && status === 'exited' && !supposed;
}

function isIrreversible({ action, undo }: Step): boolean {
  if (undo || action.kind === 'sleep') return false;
  return action.kind !== 'reason' || action.agent.tools.some((tool) => !READING_TOOLS.includes(tool));
}

function stands(plan: Plan, row: StoredRow | undefined): boolean {
  return !!row && !!(row.ran ?? row.effect) && isIrreversible(itemAt(itemAt(plan.nodes, row.node).body, row.step));
}

function loopsOf({ plan, unknown }: Walk, view: SagaView): DryLoop[] {
  const byLoop = Map.groupBy(view.rows, (row) => (row.superseded ? '' : (row.loop_id ?? '')));
  return plan.nodes.flatMap(({ id, loop }) => {
    const state = loop && view.loops[id];
    if (!state) return [];
    const { status, max_iterations, iteration: iterations } = state;
    const rows = iterations > 0 ? (byLoop.get(id) ?? []).map((row) => row.id) : [];
    return [{ id, mode: loop.mode, status, max_iterations, iterations, supposed: unknown.loops.has(id), rows }];
  });
}

function settingOf(call: Pick<Call, 'env' | 'workdir'> | undefined): Setting {
  return { env: call?.env ? showEnv(call.env) : null, workdir: call?.workdir ?? null };
}

function withSettings({ driver, settings }: Walk, row: Row): DryRow {
  const seq = row.forward_seq;
  const stored = driver.saga.state.rows[seq];
  const undo = row.undo && Object.assign(row.undo, settingOf(settings.undo.get(seq) ?? stored?.undo?.call));
  return Object.assign(row, settingOf(settings.forward.get(seq) ?? stored?.call), { undo });
}

function peopleOf({ plan, driver }: Walk): DryGate[] {
  const asked = Map.groupBy(driver.trace.asked, ({ kind, row }) => `${kind} ${stepName(row)}`);
  const at = (place: Place, kind: GateKind, rules: Approval | false | undefined): DryGate[] =>
    rules
      ? [
          {
            ...place,
            kind,
            approvers: rules.approvers ?? null,
            min_approvals: rules.minApprovals,
            prevent_self_approval: rules.preventSelfApproval ?? false,
            timeout_seconds: rules.timeoutSeconds ?? null,
            rows: (asked.get(`${kind} ${nameOf(place)}`) ?? []).map(({ row }) => row),
          },
        ]
      : [];
  return plan.nodes.flatMap((node) => [
    ...at(placeOf(node), 'approval', node.loop?.approval),
    ...node.body.flatMap((step) => {
      const { action, approval, review, gates = [], answerers = { minApprovals: 1 } } = step;
      const place = placeOf(node, step);
      return [
        ...at(place, 'approval', approval),
        ...at(place, 'question', action.kind === 'reason' && action.agent.tools.includes('ask_human') && answerers),
        ...at(place, 'review', review),
        ...at(place, 'input', gates.some((gate) => gate.action === 'needs_input') && answerers),
      ];
    }),
  ]);
}

function undoCheckOf({ plan, checker }: Walk, rows: Row[]): UndoCheck | null {
  if (!checker) return null;
  const owed = rows.filter(({ undo }) => undo);
  const seen = rowsByStep(owed);
  return {
    rows_checked: owed.length,
    gaps: [...checker.gaps.values()],
    unchecked: stepsOf(plan, ({ undo }) => undo)
      .map(nameOf)
      .filter((name) => !seen.has(name)),
  };
}
