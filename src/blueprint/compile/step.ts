import { kindOf, type Action, type Step } from '../../plan';
import type { StepOutline } from '../check/outline';
import { ReadSet, type Site } from '../check/site';
import { read } from '../syntax/read';
import { APPROVER_KEYS, LOOP_KEYS, ORDER_KEYS, STEP } from '../syntax/step';
import { POLICY } from '../syntax/work';
import { quote } from '../wording';
import { checkOutputPaths, compileBudget } from './agent';
import type { Context } from './context';
import { compileGates } from './gates';
import { compilePeople } from './people';
import { settingsOf, type Settings } from './settings';
import { compileCel, compileCondition } from './values';
import { compileUndo, compileWork } from './work';

/** Every step key but those that any top-level step takes, and `also`. */
export function keysOtherThan(...also: string[]): string[] {
  const common = ['id', 'name', 'description', 'kind', 'when', 'requires_approval'];
  const allowed = new Set([...common, ...Object.keys({ ...APPROVER_KEYS, ...ORDER_KEYS }), ...also]);
  return Object.keys(STEP.shape).filter((key) => !allowed.has(key));
}

const NOT_FOR_SLEEP = keysOtherThan('sleep_seconds', ...Object.keys(LOOP_KEYS));

/** `outer` stands in the step's node. Its `onRead` hears only of what the step's `when` reads. */
export async function compileStep(
  step: StepOutline,
  inherited: Settings,
  outer: Site,
  context: Context,
): Promise<Step> {
  const { id, field, keys, output, outputSchema } = step;
  const { node, onRead } = outer.around;
  const reads = new ReadSet();
  const site = outer.at('start', { step, reads, onRead: undefined });
  const repeatsItself = node.loop?.ids === 'self';

  if (field.has('sleep_seconds')) {
    if (node.loop) field.refuse(['sleep_seconds'], 'cannot be in a loop. Put "interval_seconds" on the loop.');
    else field.refuse(NOT_FOR_SLEEP, 'cannot go with "sleep_seconds": that step only waits.');
  }
  const settings = settingsOf(field, keys, inherited);
  const work = await compileWork(step, settings, site, context);
  if (!(repeatsItself && keys.kind === 'loop')) checkKind(step, work.action);

  const compiled: Step = {
    id,
    name: keys.name,
    when: repeatsItself ? undefined : compileCondition(field.at('when'), keys.when, site.at('start', { onRead })),
    ...work,
    facts: compileFacts(step),
    outputSchema,
    policy: compilePolicy(step, site, context),
    gates: compileGates(step, output, site.at('gate')),
    ...compilePeople(step),
    toleratesExit: keys['continue-on-error'] === true || undefined,
    onCrash: keys.on_crash ?? (work.action.kind === 'activity' ? 'fail' : 'retry'),
    budget: compileBudget(field, keys),
    undo: await compileUndo({ field, keys, work, settings }, site.at('undo'), context),
  };
  compiled.reads = reads.toPlan();
  context.spend(compiled, field);
  return compiled;
}

function checkKind({ field, keys: { kind } }: StepOutline, action: Action): void {
  const [spelling] = field.among(['call', 'activity', 'run', 'prompt', 'sleep_seconds']);
  const refused = action.kind === 'handler' && action.name === '';
  if (kind === undefined || kind === kindOf(action) || refused) return;
  const needs = {
    loop: 'needs "steps", and "until", "while" or "foreach"',
    reason: 'needs a "prompt"',
    commit: 'has "call", "tools", "activity" or "run"',
  }[kind];
  const message = `A ${kind} step ${needs}, but this one has ${quote(spelling ?? 'tools')}. Change or remove "kind".`;
  field.at('kind').report('CONFLICTING_KEYS', message);
}

function compileFacts({ field, keys: { facts }, output }: StepOutline): Step['facts'] {
  if (!Array.isArray(facts)) {
    if (facts) checkOutputPaths(field.at('facts'), facts, output);
    return facts;
  }
  if (!field.has('prompt')) field.refuse(['facts'], 'is a list only on a reason step. Write a map of name → JSONPath.');
  return facts.length === 0 ? {} : undefined;
}

function compilePolicy({ field, keys: { policy } }: StepOutline, site: Site, context: Context): string | undefined {
  const shared = typeof policy === 'string';
  const holder = shared ? context.files.open(policy, 'policies', field.at('policy')) : field.at('policy');
  const keys = shared ? holder && read(holder, POLICY) : policy;
  return holder && keys && compileCel(holder.at('cel'), keys.cel, 'bool', site.at('policy', { shared }));
}
