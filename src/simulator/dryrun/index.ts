import type { Plan } from '../../plan';
import { SimulationError } from '../error';
import { reportOf, type DryRun } from './report';
import { Walk, type DryRunOptions } from './walk';

/** Walks a plan on the real engine, and runs nothing. */
export async function dryRun(plan: Plan, options: DryRunOptions = {}): Promise<DryRun> {
  const walk = new Walk(plan, options);
  await walk.run();
  const report = reportOf(walk);
  if (options.fail !== undefined && report.failed === null && !report.error) {
    const why =
      'a condition skips it, its loop ends sooner, or a question is open. Change --input or --outcomes, or name another row';
    throw new SimulationError(`--fail ${options.fail}: that row does not run: ${why}.`);
  }
  return report;
}
