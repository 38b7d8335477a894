import { EVALUATOR } from '../../engine';
import type { Scope } from '../../expr';
import { messageOf, rowId, type Plan, type PlanNode, type Step, type Value, type Work } from '../../plan';
import { piecesOf } from './pieces';
import type { Placeholders } from './placeholders';
import { celReads, pathReads, templatesOf, workReads } from './references';

/** An argument that an undo would lack. */
export interface UndoGap {
  /** The first row that has the gap, and how many rows of its step do. */
  row: string;
  row_count: number;
  /** `completed`: the row completed, and a later one failed. `timed_out`: it left no output. */
  after: 'completed' | 'timed_out';
  /** Where it is written in the undo, such as `with.id` or `run`. */
  key: string;
  /** Such as `$.output.id is null`. */
  problem: string;
  /** It cannot be evaluated, so the saga would wait for an operator. Otherwise the undo runs without it. */
  blocks: boolean;
}

export interface UndoCheck {
  rows_checked: number;
  gaps: UndoGap[];
  /** The steps with an undo that never ran, as one whose `when` is false does not. */
  unchecked: string[];
}

type Lack = Pick<UndoGap, 'key' | 'problem' | 'blocks'>;

/**
 * An undo's arguments are fixed when its own row settles, and no later failure changes them. A row that reports
 * its failure is not undone. So to fail every row both ways leaves each undo in one of two states, and to look
 * at those two as each row settles finds the same gaps in one walk.
 */
export class UndoChecker {
  readonly gaps = new Map<string, UndoGap>();
  private readonly steps = new Map<string, { node: PlanNode; step: Step }>();
  /** An undo's key differs from row to row, and its scope is shown once for each of its expressions. */
  private lastKey?: string;

  constructor(
    plan: Plan,
    private readonly unknown: Placeholders,
  ) {
    for (const node of plan.nodes) {
      for (const step of node.body) this.steps.set(`${node.loop ? node.id : ''} ${step.id}`, { node, step });
    }
  }

  inspect(scope: Scope): void {
    if (!scope.compensation || scope.step.idempotency_key === this.lastKey) return;
    this.lastKey = scope.step.idempotency_key;
    const name = `${scope.loop?.id ?? ''} ${scope.step.id}`;
    const { node, step } = this.steps.get(name) ?? {};
    if (!node || !step?.undo) return;

    const outputless: Scope = {
      ...scope,
      output: undefined,
      steps: { ...scope.steps, [step.id]: undefined },
      compensation: { dirty_failure: true, has_forward_output: false },
    };
    const completed = scope.compensation.has_forward_output ? this.lacks(step.undo, scope) : [];
    // An undo that is told whether there was an output expects to be given none.
    const forewarned = workReads(step.undo).some(({ root }) => root === 'compensation');
    const timedOut = (step.action.kind === 'sleep' ? [] : this.lacks(step.undo, outputless, scope)).filter(
      ({ key, problem, blocks }) =>
        (blocks || !forewarned) && !completed.some((other) => other.key === key && other.problem === problem),
    );
    const row = rowId(node, scope.index ?? 0, step);
    for (const lack of completed) this.note(name, { row, row_count: 0, after: 'completed', ...lack });
    for (const lack of timedOut) this.note(name, { row, row_count: 0, after: 'timed_out', ...lack });
  }

  private note(step: string, gap: UndoGap): void {
    const key = `${step} ${gap.after} ${gap.key} ${gap.blocks ? '' : gap.problem}`;
    const first = this.gaps.get(key) ?? gap;
    first.row_count += 1;
    this.gaps.set(key, first);
  }

  /** `whole` is the scope with the row's output, if `scope` is that without it. */
  private lacks(undo: Work, scope: Scope, whole = scope): Lack[] {
    const found = new Map<string, Lack>();
    const add = (key: string, problem: string, blocks = false): void =>
      void found.set(`${key} ${problem}`, { key, problem, blocks });

    for (const [name, value] of Object.entries(undo.with ?? {})) {
      const fault = faultOf(value, scope);
      if (fault === undefined) continue;
      const reads = 'cel' in value ? celReads(value.cel) : 'from' in value ? pathReads(value.from) : [];
      // A placeholder may be to blame, unless it was taking the output away that made the difference.
      const excused = reads.some((read) => this.unknown.readBy(read, scope)) && fault === faultOf(value, whole);
      if (!excused) add(`with.${name}`, fault, 'cel' in value);
    }
    for (const [key, source] of templatesOf(undo)) {
      try {
        for (const [text, action] of piecesOf(source, scope, this.unknown).pieces) {
          const call = action?.value.kind === 'call' ? action.value.name : undefined;
          if (!action || call === 'default' || text !== (call === 'json' ? 'null' : '')) continue;
          add(key, `{{ ${source.slice(...action.value.span)} }} is ${text || 'empty'}`);
        }
      } catch (thrown) {
        add(key, messageOf(thrown), true);
      }
    }
    return [...found.values()];
  }
}

/** A path gives null for what is not there. CEL gives it only when told to, and otherwise throws. */
function faultOf(value: Value, scope: Scope): string | undefined {
  if ('value' in value || 'template' in value) return undefined;
  try {
    return EVALUATOR.value(value, scope) === null && 'from' in value ? `${value.from} is null` : undefined;
  } catch (thrown) {
    return messageOf(thrown);
  }
}
