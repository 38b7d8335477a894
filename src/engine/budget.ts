import {
  addUsage,
  NO_USAGE,
  sagaError,
  type Act,
  type Budget,
  type SagaError,
  type StoredRow,
  type Usage,
} from '../plan';
import { progressAt, stepAt, type Saga } from './saga';

export function spend(saga: Saga, row: StoredRow, act: Act, usage: Usage): void {
  for (const account of [act, progressAt(saga, row.node), saga.state]) {
    account.usage = addUsage(account.usage ?? null, usage);
  }
}

/** Whether a reason row has passed its own budget or the saga's, or would with its `next` move. */
export function overBudget(saga: Saga, row: StoredRow, next?: 'model' | 'tool'): SagaError | undefined {
  const { plan, state } = saga;
  const own = excess(stepAt(saga, row).budget, row.usage ?? NO_USAGE, next, 0);
  if (own) return sagaError('BUDGET_EXCEEDED', `the step's budget of ${own} is spent`);
  if (!plan.budget) return undefined;
  // Moves that parallel rows have out count already, or each of them could take the last one.
  const out = Object.values(state.efforts).filter(
    ({ ticket, conversation }) => ticket !== undefined && next && conversation?.next === next,
  ).length;
  const shared = excess(plan.budget, state.usage ?? NO_USAGE, next, out);
  return shared === undefined ? undefined : sagaError('BUDGET_EXCEEDED', `the saga's budget of ${shared} is spent`);
}

function excess(budget: Budget | undefined, usage: Usage, next: string | undefined, out: number): string | undefined {
  const { turns = Infinity, toolCalls = Infinity, tokens = Infinity, costUsd = Infinity } = budget ?? {};
  // A turn costs something, so one that starts at the cap will pass it.
  const passes = (used: number, cap: number): boolean => (next === 'model' ? used >= cap : used > cap);
  if (next === 'model' && usage.turns + out >= turns) return `${turns} turns`;
  if (next === 'tool' && usage.tool_calls + out >= toolCalls) return `${toolCalls} tool calls`;
  if (passes(usage.input_tokens + usage.output_tokens, tokens)) return `${tokens} tokens`;
  if (passes(usage.cost_usd ?? 0, costUsd)) return `$${costUsd}`;
  return undefined;
}
