import { dryRun } from '../../../simulator/dryrun';
import { SimulationError } from '../../../simulator/error';
import { loadOutcomes } from '../../../simulator/dryrun/outcomes-file';
import { checkedInput, loadPlan } from '../../blueprints';
import { badUsage } from '../../errors';
import { readInput } from '../../input';
import type { Result } from '../../output';
import type { DryRunFlags } from '.';
import { showDryRun } from './summary';

export async function runDry(file: string, flags: DryRunFlags): Promise<Result> {
  const plan = await loadPlan(file);
  const input = flags.input === undefined ? undefined : checkedInput(plan, await readInput(flags.input));
  try {
    const outcomes = flags.outcomes === undefined ? undefined : await loadOutcomes(flags.outcomes);
    const report = await dryRun(plan, { input, outcomes, fail: flags.fail, checkUndo: flags.checkUndo });
    return { json: report, text: !flags.json && showDryRun(plan, report), exitCode: report.ok ? 0 : 1 };
  } catch (thrown) {
    throw thrown instanceof SimulationError ? badUsage(thrown.message) : thrown;
  }
}
