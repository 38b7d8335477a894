import { analyseGuardPath } from '../../expr';
import { LIMITS, type Condition, type Loop, type PlanNode, type Step } from '../../plan';
import { MODES, type NodeOutline, type StepOutline } from '../check/outline';
import type { Site } from '../check/site';
import { LOOP_KEYS, ORDER_KEYS } from '../syntax/step';
import { quote } from '../wording';
import type { Context } from './context';
import { compileItems } from './foreach';
import { compileGates } from './gates';
import { compilePeople } from './people';
import { settingsOf, type Settings } from './settings';
import { compileStep, keysOtherThan } from './step';
import { compileCondition } from './values';

const HANDED_DOWN = ['env', 'workdir', 'task_queue', 'timeout_seconds', 'timeout_sec'];
const NOT_FOR_BLOCKS = keysOtherThan('gates', ...HANDED_DOWN, ...Object.keys(LOOP_KEYS));
export const NEEDS_A_LOOP = ['max_iterations', 'parallel', 'interval_seconds'];

export async function compileLoop(
  { mode, ids, aggregate }: NonNullable<NodeOutline['loop']>,
  inherited: Settings,
  site: Site,
  context: Context,
): Promise<Pick<PlanNode, 'body' | 'loop'>> {
  const { node, reads } = site.around;
  const { field, keys } = node;
  const block = ids !== 'self';
  checkKeys(node, block, mode);

  const when = compileCondition(field.at('when'), keys.when, site);
  const foreach = mode === 'foreach' ? compileItems(node, site) : undefined;
  const routedOn = new Set<StepOutline>();
  const inside = site.at('condition', { item: foreach?.item, onRead: (step) => routedOn.add(step) });
  const repeat = foreach?.repeat ?? (mode === 'until' || mode === 'while' ? repeatOf(mode, inside) : undefined);

  const settings = block ? settingsOf(field, keys, inherited) : inherited;
  const body = new Map<StepOutline, Step>();
  for (const step of node.body) {
    if (!block || fitsBody(step)) body.set(step, await compileStep(step, settings, inside, context));
  }
  for (const [outline, step] of body) {
    if (step.action.kind === 'shell' && routedOn.has(outline)) step.toleratesExit = true;
  }

  const common = {
    name: keys.name,
    maxIterations: keys.max_iterations ?? LIMITS.iterations,
    ids,
    when,
    approval: block ? compilePeople(node).approval : undefined,
    gates: block ? compileGates(node, aggregate, site.at('exit')) : undefined,
    intervalSeconds: keys.interval_seconds === 0 ? undefined : keys.interval_seconds,
  };
  const loop = repeat && { ...repeat, ...common, reads: reads.toPlan() };
  context.spend(loop, field);
  return { body: [...body.values()], loop };
}

function checkKeys({ field, keys }: NodeOutline, block: boolean, mode: Loop['mode'] | undefined): void {
  if (block) {
    field.refuse(NOT_FOR_BLOCKS, 'cannot go on a loop that has "steps". Move it to a step of the body.');
    if (keys.kind && keys.kind !== 'loop') {
      field.at('kind').report('CONFLICTING_KEYS', 'A step that has "steps" is a loop. Change or remove "kind".');
    }
  }
  if (!mode) field.report('MISSING_KEY', 'A step that has "steps" is a loop, and needs "until", "while" or "foreach".');
  else if (mode !== 'foreach') {
    field.refuse(
      ['parallel'],
      `applies only to a foreach: each iteration of ${quote(mode)} depends on the one before.`,
    );
    if (field.lacks('max_iterations')) {
      const message = `${quote(mode)} needs "max_iterations", from 1 to ${LIMITS.iterations}: no loop is unbounded.`;
      field.at(mode).reportKey('UNBOUNDED_LOOP', message);
    }
  } else if ((keys.parallel ?? 1) > 1 && keys.interval_seconds) {
    const message = '"interval_seconds" waits between items, so they cannot run in "parallel". Keep one.';
    field.at('interval_seconds').reportKey('CONFLICTING_KEYS', message);
  }
}

function fitsBody({ field }: StepOutline): boolean {
  field.refuse(Object.keys(ORDER_KEYS), "cannot be in a loop's body, which runs in order. Put it on the loop.");
  const [nested] = field.among([...MODES, 'steps']);
  if (nested) field.at(nested).reportKey('NESTED_LOOP', 'A loop cannot hold another loop. Split it into two steps.');
  else field.refuse(NEEDS_A_LOOP, 'belongs on the loop, not on a step of its body.');
  return nested === undefined;
}

function repeatOf(mode: 'until' | 'while', site: Site): { mode: typeof mode; condition: Condition } | undefined {
  const { node } = site.around;
  const field = node.field.at(mode);
  const condition = compileCondition(field, node.keys[mode], site);
  if (condition && 'guards' in condition && condition.guards.every(({ path }) => readsOutside(path, site))) {
    const example = quote(`${node.body.at(-1)?.id ?? node.id}.ok`);
    const message = `These guards read nothing that the loop produces, so no iteration could change them. Read one of its steps, as in ${example}.`;
    field.report('CONSTANT_GUARD', message);
  }
  return condition && { mode, condition };
}

/** False for a path that is refused on its own account. */
function readsOutside(path: string, { around: { node, outline } }: Site): boolean {
  const [reference] = analyseGuardPath(path).references;
  if (reference?.root !== 'steps') return reference !== undefined;
  const target = outline.targets.get(String(reference.path[0]?.key));
  return target !== undefined && target.node !== node;
}
