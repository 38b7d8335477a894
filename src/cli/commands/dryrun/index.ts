import { defineCommand, option } from '../../command';
import { inputOption } from '../../input';

export interface DryRunFlags {
  input?: string;
  outcomes?: string;
  fail?: string;
  checkUndo?: boolean;
  json?: boolean;
}

export const dryrun = defineCommand({
  usage: 'dryrun <file>',
  summary: 'Show what a saga would do, and undo, without running it',
  details:
    'The real engine walks the blueprint, with no server and no effects. A result that is not yet known is a placeholder, ' +
    'such as ‹charge.id›, and so is the input without --input. It exits 1 if the saga fails other than by --fail, ' +
    'or an undo lacks an argument.',
  options: [
    inputOption,
    option('--outcomes <file>', 'a YAML or JSON file that says how steps or rows end'),
    option('--fail <row>', 'suppose that this row fails, and show the undo'),
    option('--check-undo', 'report each undo that would lack an argument, whichever row fails or times out').conflicts(
      'fail',
    ),
  ],
  examples: [
    `dryrun order.yaml --input '{"customer": "ada", "quantity": 8}'`,
    `dryrun order.yaml --fail 'gather[1].reserve'`,
    'dryrun order.yaml --outcomes outcomes/sold-out.yaml',
    'dryrun order.yaml --check-undo',
  ],
  run: async (file: string, flags: DryRunFlags) => (await import('./run')).runDry(file, flags),
});
