import type { Approval, Budget, Plan, PlanNode, Step, Work } from '../../plan';

/** If every loop takes every iteration, every step every attempt, and all of it is then undone. */
export interface WorstCase {
  rows: number;
  model_turns: number;
  /** Activities, timers and signals. */
  temporal_actions: number;
}

/** The start itself, and loading the plan. */
const ACTIONS_TO_START = 2;

/** `lengthOf` gives the length of a foreach's list, where it is known. */
export function worstCaseOf(plan: Plan, lengthOf: (node: PlanNode) => number | undefined): WorstCase {
  const total = { rows: 0, actions: ACTIONS_TO_START, turns: 0, undoTurns: 0 };
  for (const node of plan.nodes) {
    const { loop, body } = node;
    const iterations = loop ? (lengthOf(node) ?? loop.maxIterations) : 1;
    total.actions += actionsAt(loop?.approval) + (loop?.intervalSeconds ? Math.max(0, iterations - 1) : 0);
    for (const step of body) {
      const rows = iterations * (1 + (step.review?.revisions ?? 0));
      total.rows += rows;
      total.actions += rows * actionsOfRow(step);
      total.turns += rows * turnsOf(step, step.budget);
      total.undoTurns += rows * turnsOf(step.undo);
    }
  }
  // A budget does not hold an undo back.
  const turns = Math.min(total.turns, plan.budget?.turns ?? Infinity) + total.undoTurns;
  // A turn is one activity, and is taken to call one tool, which is another.
  return { rows: total.rows, model_turns: turns, temporal_actions: total.actions + 2 * turns };
}

function actionsOfRow(step: Step): number {
  return actionsOf(step) + actionsOf(step.undo) + actionsAt(step.approval) + actionsAt(step.review);
}

/** Its activities, but for a model's, and the timers between its attempts. */
function actionsOf(work: Work | undefined): number {
  if (!work) return 0;
  return (work.action.kind === 'reason' ? 0 : work.attempts) + (work.backoffSeconds > 0 ? work.attempts - 1 : 0);
}

function actionsAt(gate: Approval | undefined): number {
  return gate ? gate.minApprovals + Number(gate.timeoutSeconds !== undefined) : 0;
}

function turnsOf(work: Work | undefined, budget?: Budget): number {
  if (work?.action.kind !== 'reason') return 0;
  const { simple, maxTurns } = work.action.agent;
  return Math.min(work.attempts * (simple ? 1 : maxTurns), budget?.turns ?? Infinity);
}
