import { defineCommand } from '../command';
import { count, lines, styled } from '../text';

export const validate = defineCommand({
  usage: 'validate <paths...>',
  summary: 'Check blueprints, and report every problem at once',
  details: 'A path is a blueprint or a folder of them. Nothing runs, and no server is needed.',
  examples: ['validate order.yaml', 'validate blueprints/ --json'],
  async run(paths: string[]) {
    const { formatProblems, loadBlueprints } = await import('../../blueprint');
    const { plans, problems } = await loadBlueprints(paths);
    const errors = problems.filter(({ severity }) => severity === 'error').length;
    const warnings = problems.length - errors;
    const verdict = errors
      ? styled('red', count(errors, 'error'))
      : styled('green', count(plans.length, 'valid blueprint'));
    return {
      json: { ok: errors === 0, problems },
      text: lines([
        problems.length > 0 && `${formatProblems(problems).trimEnd()}\n`,
        [verdict, warnings > 0 && `, ${count(warnings, 'warning')}`],
      ]),
      exitCode: errors ? 2 : 0,
    };
  },
});
