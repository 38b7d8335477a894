import type { Action } from '../../plan';
import type { Site } from '../check/site';
import { compileScript } from '../script';
import type { Field } from '../source/field';
import { REASON_KEYS, type StepKeys } from '../syntax/step';
import { AGENT_KEYS, SHELL_KEYS } from '../syntax/work';
import { quote } from '../wording';
import { ASK_HUMAN, compileAgent, compilePrompt, toolsOf } from './agent';
import type { Context } from './context';
import type { Manifest } from './manifests';
import type { Settings } from './settings';

const ACTION_KEYS = ['call', 'activity', 'run', 'prompt', 'sleep_seconds'] as const;
const SHELL_ONLY = [...Object.keys(SHELL_KEYS), 'continue-on-error'];
const REASON_ONLY = Object.keys({ ...AGENT_KEYS, ...REASON_KEYS });

/** A step, or an undo with the step that it belongs to. */
export interface Doer {
  field: Field;
  keys: StepKeys;
  undoes?: Doer;
}

/** Undefined only when a problem has been reported. */
export async function compileAction(
  doer: Doer,
  settings: Settings,
  site: Site,
  context: Context,
): Promise<Action | undefined> {
  const { field, keys } = doer;
  const chosen = field.oneOf(ACTION_KEYS, 'A step does one thing: split it in two.');
  const spelling = chosen ?? (field.has('tools') ? 'tools' : undefined);
  if (!spelling) {
    const what = doer.undoes ? 'An undo' : 'A step';
    const message = `${what} needs an action: "call", "run", "prompt", "activity" or "tools".`;
    if ([...ACTION_KEYS, 'tools', 'steps'].every((key) => field.lacks(key))) field.report('MISSING_KEY', message);
    return undefined;
  }
  refuseStrays(field, spelling);

  switch (spelling) {
    case 'call':
      return keys.call === undefined ? undefined : callOf(keys.call, doer, context);
    case 'tools':
      return soleTool(doer, context);
    case 'activity':
      return keys.activity === undefined ? undefined : { kind: 'activity', name: keys.activity };
    case 'sleep_seconds':
      return keys.sleep_seconds === undefined ? undefined : { kind: 'sleep', seconds: keys.sleep_seconds };
    case 'run':
      return scriptOf(doer, settings, site);
    case 'prompt':
      return reasonOf(doer, site, context);
  }
}

function refuseStrays(field: Field, spelling: (typeof ACTION_KEYS)[number] | 'tools'): void {
  if (field.lacks('run')) field.refuse(SHELL_ONLY, 'goes only with "run". Remove it.');
  if (!field.lacks('prompt')) return;
  field.refuse(REASON_ONLY, 'goes only with "prompt". Add a prompt, or remove it.');
  if (spelling !== 'tools') field.refuse(['tools'], `cannot go with ${quote(spelling)}. Remove one.`);
  if (spelling !== 'tools' && spelling !== 'call') {
    field.refuse(
      ['worker', 'worker_version'],
      'goes only with "call", "tools" or "prompt". To route, use "task_queue".',
    );
  }
}

async function scriptOf({ field, keys }: Doer, { env }: Settings, site: Site): Promise<Action | undefined> {
  const { run, shell = 'bash', parse } = keys;
  if (run === undefined) return undefined;
  const compiled = await compileScript(run, shell, new Map([...env].map(([name, { source }]) => [name, source])));
  site.check(field.at('run'), compiled);
  for (const [name, problems] of compiled.envProblems ?? []) env.get(name)?.field.reportAll(problems);
  return { kind: 'shell', shell, script: compiled.script, parseJson: parse && true };
}

async function soleTool(doer: Doer, context: Context): Promise<Action | undefined> {
  const { field, keys, undoes } = doer;
  if (!keys.tools || !field.lacks('prompt')) return undefined;
  const [name, ...others] = toolsOf(keys);
  // A bare list is how reason steps are written, so there a forgotten prompt is likelier than a call.
  const meant = !Array.isArray(keys.tools) || keys.kind === 'commit' || undoes !== undefined;
  if (name !== undefined && others.length === 0 && meant) return callOf(name, workerOwner(doer), context);
  const message = 'A model needs a "prompt" to use these tools. To call exactly one tool instead, write "call: NAME".';
  field.at('tools').reportKey('MISSING_KEY', message);
  return undefined;
}

/** An undo that names no worker uses its step's. */
function workerOwner(doer: Doer): Doer {
  return doer.undoes && doer.field.among(['worker', 'worker_version']).length === 0 ? doer.undoes : doer;
}

function manifestOf({ field, keys }: Doer, context: Context): Promise<Manifest | undefined> {
  if (!field.has('worker')) field.refuse(['worker_version'], 'goes only with "worker". Name the worker.');
  return context.manifest(field, keys);
}

async function callOf(name: string, owner: Doer, context: Context): Promise<Action | undefined> {
  const manifest = await manifestOf(owner, context);
  if (!manifest) return { kind: 'handler', name };
  if (manifest.pinned.toolSources.length === 0 && !manifest.field.source.problems.failed) {
    const message = `This worker has no "tool_sources" to find ${quote(name)} in. Add one, or call a handler, with "call" and no worker.`;
    owner.field.at('worker').report('BAD_VALUE', message);
  }
  return { kind: 'mcp', tool: name, worker: context.pin(manifest) };
}

async function reasonOf(doer: Doer, site: Site, context: Context): Promise<Action | undefined> {
  const { field, keys, undoes } = doer;
  const owner = workerOwner(doer);
  const manifest = await manifestOf(owner, context);
  const agent = compileAgent(field, keys, {
    model: owner.keys.model ?? manifest?.model ?? undoes?.keys.model,
    temperature: manifest?.temperature,
    system: undoes ? manifest?.undoSystem : manifest?.system,
  });
  if (undoes && agent.tools.includes(ASK_HUMAN)) {
    field.at('tools').report('BAD_VALUE', `An undo cannot wait for a person. Remove ${quote(ASK_HUMAN)}.`);
  }
  if (keys.prompt === undefined) return undefined;
  const prompt = compilePrompt(field, keys.prompt, site, context);
  return { kind: 'reason', prompt, agent, worker: manifest && context.pin(manifest) };
}
