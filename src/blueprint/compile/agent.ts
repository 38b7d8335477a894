import { analyseJinja, analyseOutputPath, analyseTemplate } from '../../expr';
import { DEFAULTS, isObject, type Agent, type Budget, type Prompt } from '../../plan';
import { follow, type Shape } from '../check/shape';
import type { Site } from '../check/site';
import type { Field } from '../source/field';
import type { StepKeys } from '../syntax/step';
import { quote, suggest } from '../wording';
import type { Context } from './context';
import type { Manifest } from './manifests';

export const ASK_HUMAN = 'ask_human';

export function toolsOf({ tools = [], ask_human: asks }: StepKeys): string[] {
  const listed = (Array.isArray(tools) ? tools : tools.allow).map((tool) =>
    typeof tool === 'string' ? tool : tool.name,
  );
  return [...new Set(asks ? [...listed, ASK_HUMAN] : listed)];
}

export function compilePrompt(owner: Field, source: string, site: Site, context: Context): Prompt {
  const field = owner.at('prompt');
  if (!source.endsWith('.j2') || /\n|\{\{/.test(source)) {
    const analysis = analyseTemplate(source);
    site.check(field, analysis);
    return {
      syntax: 'go',
      source,
      readsAnswer: analysis.references.some(({ root }) => root === 'answer') || undefined,
    };
  }

  const file = context.files.open(source, 'prompts', field);
  if (!file) return { syntax: 'jinja', source: '' };
  const { text } = file.source;
  const { variables, problems } = analyseJinja(text);
  file.reportAll(problems);
  if (text.trim() === '') field.report('BAD_VALUE', `${quote(source)} is empty. Write the prompt in it.`);
  const given = owner.at('with').value ?? {};
  const passed = new Set(Object.keys(given));
  for (const { name, span } of isObject(given) ? variables : []) {
    if (name === 'answer' || passed.has(name)) continue;
    const advice = suggest(name, passed, 'It passes') || ' Add it there.';
    const step = quote(site.around.step?.id ?? '');
    file.report('UNKNOWN_VARIABLE', `The step ${step} passes no ${quote(name)} in "with".${advice}`, span);
  }
  const readsAnswer = !passed.has('answer') && variables.some(({ name }) => name === 'answer');
  return { syntax: 'jinja', source: text, readsAnswer: readsAnswer || undefined };
}

/** `base` is what the worker manifest, or the step of an undo, contributes. */
export function compileAgent(
  field: Field,
  keys: StepKeys,
  base: Pick<Manifest, 'model' | 'temperature' | 'system'>,
): Agent {
  const tools = toolsOf(keys);
  const simple = keys['agent-adapter'] === 'simple';
  if (simple && tools.length > 0) {
    const message = '"simple" makes one call with no tools. Remove the tools, or this key.';
    field.at('agent-adapter').report('CONFLICTING_KEYS', message);
  }
  field.oneOf(['system', 'soul']);
  const system = [base.system, keys.system ?? keys.soul].filter((part) => part?.trim());
  const guardrails = keys.guardrails?.map(({ deny, args_contain, reason }) => ({
    deny,
    argsContain: args_contain,
    reason,
  }));
  const facts = (Array.isArray(keys.facts) ? keys.facts : []).map((each, index) => {
    const at = field.at('facts').at(index);
    if (!tools.includes(each.tool) && (keys.tools || !field.has('tools'))) {
      const advice = suggest(each.tool, tools, 'It has') || ' Add it to "tools".';
      at.at('tool').report('BAD_VALUE', `The step has no tool ${quote(each.tool)}.${advice}`);
    }
    checkOutputPaths(at.at('fields'), each.fields, {});
    return each;
  });
  return {
    model: keys.model ?? base.model,
    temperature: keys.temperature ?? base.temperature,
    system: system.length > 1 ? system.map((part) => part?.trimEnd()).join('\n\n') : system[0],
    simple: simple || undefined,
    tools,
    maxTurns: keys.max_turns ?? Math.max(DEFAULTS.maxTurns, keys.budget?.max_turns ?? 0),
    guardrails: guardrails?.length ? guardrails : undefined,
    facts: facts.length > 0 ? facts : undefined,
  };
}

export function checkOutputPaths(field: Field, paths: Record<string, string>, output: Shape): void {
  for (const [name, source] of Object.entries(paths)) {
    const { path, problems } = analyseOutputPath(source);
    field.at(name).reportAll(problems);
    follow(output, path, 'The output', field.at(name));
  }
}

export function compileBudget(owner: Field, keys: Pick<StepKeys, 'budget' | 'max_step_tokens'>): Budget | undefined {
  const { budget = {} } = keys;
  if (owner.at('budget').oneOf(['max_tokens', 'max_step_tokens']) && keys.max_step_tokens !== undefined) {
    owner.at('max_step_tokens').reportKey('CONFLICTING_KEYS', '"budget" already caps the tokens. Keep one.');
  }
  const caps = {
    turns: budget.max_turns,
    tokens: budget.max_tokens ?? budget.max_step_tokens ?? keys.max_step_tokens,
    toolCalls: budget.max_tool_calls,
    wallSeconds: budget.max_wall_sec,
    costUsd: budget.max_cost_usd,
  };
  return Object.values(caps).some((cap) => cap !== undefined) ? caps : undefined;
}
