import type { Command } from 'commander';
import { answer, approve, reject, revise } from './decide';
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
import { worker } from './worker';

/** The commands under each heading of the help. */
export const COMMANDS: Record<string, Command[]> = {
  'Write:': [init, validate, dryrun, graph],
  'Run:': [run, worker, start],
  'Look:': [list, show, watch, gates],
  'Decide:': [approve, reject, answer, revise],
  'Recover:': [resume, retry, skipUndo, cancel],
};
