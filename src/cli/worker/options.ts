import type { Option } from 'commander';
import { textOption } from '../command';

/** What every command that runs steps takes. */
export interface WorkOptions {
  handlers?: string;
  workdir?: string;
  notifyUrl?: string;
}

export const workOptions: Option[] = [
  textOption('--handlers <file>', 'a JavaScript or TypeScript module whose default export maps names to handlers'),
  textOption('--workdir <dir>', 'where scripts and tools run (default: the current folder)'),
  textOption('--notify-url <url>', 'POST here when a gate opens, an undo fails, or a saga pauses or ends').env(
    'SAGALOOP_NOTIFY_URL',
  ),
];
