import { checkInput, formatProblems, loadBlueprint, loadBlueprints, type Problem } from '../blueprint';
import type { Json, Plan } from '../plan';
import { badUsage, CliError } from './errors';
import { note } from './output';

/** Prints warnings, and throws on errors. */
export async function loadPlan(file: string): Promise<Plan> {
  const { plan, problems } = await loadBlueprint(file);
  if (!plan) throw invalid(problems);
  if (problems.length > 0) note(formatProblems(problems));
  return plan;
}

export async function loadPlans(paths: string[], warn: (problem: Problem) => void): Promise<Plan[]> {
  const { plans, problems } = await loadBlueprints(paths);
  if (problems.some(({ severity }) => severity === 'error')) throw invalid(problems);
  if (plans.length === 0) throw badUsage(`There is no blueprint in ${paths.join(', ')}.`);
  for (const problem of problems) warn(problem);
  return plans;
}

/** The input with its defaults filled in. */
export function checkedInput(plan: Plan, given: Json): Json {
  const checked = checkInput(plan, given);
  if ('problem' in checked) throw badUsage(`${plan.name} cannot start: ${checked.problem}.`, 'INVALID_INPUT');
  return checked.input;
}

function invalid(problems: Problem[]): CliError {
  return new CliError('INVALID_BLUEPRINT', formatProblems(problems), 2, { ok: false, problems });
}
