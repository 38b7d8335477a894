import type { Root } from '../../expr';
import type { ProblemCode } from '../problem';
import { quote, suggest } from '../wording';
import type { Order } from './order';
import type { NodeOutline, Outline, StepOutline, Target } from './outline';

/**
 * When an expression is evaluated. A loop has an `entry` (its `when` and its list), a `condition` after each
 * iteration, and an `exit` (its gates). The others are a step's.
 */
export type Moment = 'entry' | 'condition' | 'exit' | 'start' | 'policy' | 'gate' | 'undo';

export interface Standpoint {
  outline: Outline;
  order: Order;
  node: NodeOutline;
  step?: StepOutline;
  moment: Moment;
}

export interface Hidden {
  code: ProblemCode;
  message: string;
}

/** What an id means from where an expression stands, or why it cannot be read there. */
export function resolve(id: string, from: Standpoint): Target | (() => Hidden) {
  const { outline, order, node, step, moment } = from;
  const early = (why: string) => (): Hidden => ({ code: 'NOT_RUN_YET', message: `${quote(id)} ${why}` });

  if (id === node.id && moment === 'exit') return { node };
  const local = node.byId.get(id);
  if (local && (moment !== 'exit' || node.loop?.ids === 'exported')) {
    if (moment === 'entry') return early('has not run yet: this is read once, before the loop starts.');
    const seesPreviousPass = node.loop !== undefined && node.loop.mode !== 'foreach';
    if (!step || seesPreviousPass || local.index < step.index) return { node, step: local };
    if (local !== step) return early('runs later in the body, and one item cannot see another. Move it up.');
    return moment === 'start' ? early('is this step, which has no result yet. Read an earlier one.') : { node, step };
  }

  const target = outline.targets.get(id);
  if (!target) return () => unknown(id, from);
  if (target.node === node) return early(`is this loop, which has no result until it ends. Read a step of its body.`);
  if (order.precedes(target.node, node)) return target;
  return order.needs
    ? early(`may not have run yet. Add ${quote(target.node.id)} to the "needs" of ${quote(node.id)}.`)
    : early(`runs after ${quote(node.id)}, so it has no result yet. Move it up.`);
}

export function visibleFrom(from: Standpoint): Target[] {
  const ids = new Set([...from.outline.targets.keys(), ...from.node.byId.keys()]);
  return [...ids].map((id) => resolve(id, from)).filter((target) => typeof target !== 'function');
}

function unknown(id: string, { outline, node }: Standpoint): Hidden {
  const owner = outline.nodes.find(({ byId }) => byId.has(id));
  const advice = owner
    ? ` That id is local to the loop ${quote(owner.id)}: read it as ${quote(`${owner.id}.last.${id}`)}.`
    : suggest(id, new Set([...node.byId.keys(), ...outline.targets.keys()]), 'The steps are');
  return { code: 'UNKNOWN_STEP', message: `No step is named ${quote(id)}${owner ? ' here' : ''}.${advice}` };
}

/** Why a part of the scope is not there at this moment. Undefined if it is. */
export function whyAbsent(root: Root, { node, step, moment }: Standpoint): string | undefined {
  const only = (moments: Moment[], why: string): string | undefined => (moments.includes(moment) ? undefined : why);
  switch (root) {
    case 'item':
    case 'index':
    case 'loop': {
      const what = { item: 'The item (.Item)', index: 'The index (.Index)', loop: '"loop"' }[root];
      if (root === 'item' && node.loop?.mode !== 'foreach') {
        return `${what} exists only in a foreach, and ${quote(node.id)} is not one. Add "foreach", or read the input.`;
      }
      if (!node.loop) return `${what} exists only in a loop, and ${quote(node.id)} is not one.`;
      if (moment === 'entry') {
        return `${what} is not there yet: this is read once, before the loop. To skip some iterations, put "when" on a step in "steps".`;
      }
      return moment === 'exit' ? `${what} is gone once the loop has ended. Read .Output instead.` : undefined;
    }
    case 'answer':
      return step ? undefined : 'Only a step has an answer, and this belongs to the loop.';
    case 'output':
      return only(['gate', 'policy', 'undo', 'exit'], 'Only a gate message, a policy or an undo can read the output.');
    case 'arguments':
      return only(['policy', 'undo'], 'Only a policy or an undo can read the arguments.');
    case 'compensation':
      return only(['undo'], 'Only an undo can read "_compensation".');
    case 'policy':
      return only(['policy'], 'Only a policy can read "phase", "worker" and "tool".');
    default:
      return undefined;
  }
}
