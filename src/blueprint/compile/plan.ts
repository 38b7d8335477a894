import { parse } from 'node:path';
import { DEFAULTS, FORMAT, isObject, LIMITS, type Plan, type PlanNode } from '../../plan';
import { orderOf } from '../check/order';
import { outlineOf } from '../check/outline';
import { shapeOf, UNKNOWN } from '../check/shape';
import { ReadSet, Site } from '../check/site';
import type { Field } from '../source/field';
import { BLUEPRINT } from '../syntax/blueprint';
import { read } from '../syntax/read';
import { quote } from '../wording';
import { compileBudget } from './agent';
import type { Context } from './context';
import { compileLoop, NEEDS_A_LOOP } from './loop';
import { NO_SETTINGS, settingsOf, type Settings } from './settings';
import { compileStep } from './step';

/** Undefined if the blueprint has an error. */
export async function compilePlan(root: Field, context: Context): Promise<Plan | undefined> {
  if (!isObject(root.value)) {
    const found = root.value === null ? 'The file is empty' : 'This is not a blueprint';
    root.report('NO_BLUEPRINT', `${found}. A blueprint is a map with "steps", a list of what to do.`);
    return undefined;
  }
  const keys = read(root, BLUEPRINT) ?? {};
  if (root.lacks('steps')) root.report('MISSING_KEY', 'A blueprint needs "steps", a list of what to do.');
  checkTriggers(root.at('on'));
  const inputSchema = keys.input_schema === undefined ? undefined : context.schema(root.at('input_schema'));
  const budget = compileBudget(root, keys);
  if (!keys.steps) return undefined;

  const outline = outlineOf(root.at('steps'), (field) => context.schema(field));
  const order = orderOf(outline);
  if (!order.needs && keys.max_parallel) {
    const message = 'No step has "needs", so they run one at a time. For the items of a foreach, use "parallel".';
    root.at('max_parallel').reportKey('NO_EFFECT', message);
  }
  const input = inputSchema ? shapeOf(inputSchema) : UNKNOWN;
  const settings = settingsOf(root, keys, NO_SETTINGS);
  const nodes: PlanNode[] = [];
  for (const node of outline.nodes) {
    const site = new Site({ outline, order, node, moment: 'entry', input, reads: new ReadSet() });
    const needs = order.needs?.[node.index];
    nodes.push({ id: node.id, needs: needs?.length ? needs : undefined, ...(await bodyOf(site, settings, context)) });
  }
  if (root.source.problems.failed) return undefined;

  const json = JSON.stringify({
    format: FORMAT,
    name: keys.name ?? parse(root.source.file).name,
    version: keys.version ?? null,
    namespace: keys.namespace ?? 'default',
    description: keys.description ?? undefined,
    inputSchema,
    maxParallel: order.needs && (keys.max_parallel ?? DEFAULTS.maxParallel),
    budget,
    onFailure: keys.on_failure ?? 'compensate',
    workers: context.workers.size > 0 ? Object.fromEntries(context.workers) : undefined,
    nodes,
  } satisfies Plan);
  if (Buffer.byteLength(json) > LIMITS.planBytes) context.tooLarge(root.at('steps'));
  // Exactly what a saga will read back from Temporal: no undefined, and no object shared through an alias.
  return JSON.parse(json) as Plan;
}

async function bodyOf(site: Site, settings: Settings, context: Context): Promise<Pick<PlanNode, 'body' | 'loop'>> {
  const { field, loop, body } = site.around.node;
  if (loop) return compileLoop(loop, settings, site, context);
  field.refuse(NEEDS_A_LOOP, 'goes only on a loop. Add "foreach", "until" or "while", or remove it.');
  return { body: await Promise.all(body.map((step) => compileStep(step, settings, site, context))) };
}

function checkTriggers(field: Field): void {
  const { value = [] } = field;
  const triggers = isObject(value) ? Object.keys(value) : [value ?? []].flat();
  for (const trigger of triggers.filter((each) => each !== 'workflow_dispatch')) {
    const name = typeof trigger === 'string' ? trigger : JSON.stringify(trigger);
    const message = `The trigger ${quote(name)} is not supported, only "workflow_dispatch". Start sagas from a client or a Temporal schedule.`;
    field.at(name).reportKey('BAD_VALUE', message);
  }
}
