import type { Command } from 'commander';
import { dryrun } from './dryrun';
import { graph } from './graph';
import { validate } from './validate';

/** The commands under each heading of the help. */
export const COMMANDS: Record<string, Command[]> = {
  'Write:': [validate, dryrun, graph],
};
