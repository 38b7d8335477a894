import type { Command } from 'commander';
import { answer, approve, reject, revise } from './decide';
import { dev } from './dev';
import { dryrun } from './dryrun';
import { gates } from './gates';
import { graph } from './graph';
import { init } from './init';
import { list } from './list';
import { cancel, resume, retry, skipUndo } from './recover';
import { run } from './run';
import { show } from './show';
import { start } from './start';
import { validate } from './validate';
import { watch } from './watch';
import { web } from './web';
import { worker } from './worker';

/** The commands under each heading of the help. */
export const COMMANDS: Record<string, Command[]> = {
  'Write:': [init, validate, dryrun, graph],
  'Run:': [run, dev, worker, start],
  'Look:': [list, show, watch, gates, web],
  'Decide:': [approve, reject, answer, revise],
  'Recover:': [resume, retry, skipUndo, cancel],
};
