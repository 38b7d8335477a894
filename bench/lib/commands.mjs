// The CLI and the simulator.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parseBlueprint } from 'sagaloop';
import { simulate } from 'sagaloop/testing';
import { largest } from './blueprints.mjs';
import { embedded, median, range, scratch, timed } from './rig.mjs';
import { inTurns, ms, print, printRatio } from './turns.mjs';

const ROOT = join(import.meta.dirname, '../..');
const node =
  (...args) =>
  () =>
    timed(() => promisify(execFile)(process.execPath, args));
const cli = (...args) => node(join(ROOT, 'dist/cli.js'), ...args);

function printExtra(label, times, floor, most, what) {
  const extra = median(times) - median(floor);
  print(label, `+${extra.toFixed(0)} ms`, `≤ ${most} ms`, extra <= most, `over ${ms(floor)} for ${what}`);
}

export const COMMANDS = {
  async offline() {
    const file = join(ROOT, 'examples/rollout/rollout.yaml');
    const input = JSON.stringify({ version: '1.2.3' });
    const [bare, validate, dryrun] = await inTurns(
      [node('-e', '0'), cli('validate', file), cli('dryrun', file, '--input', input)],
      9,
    );
    printExtra('sagaloop validate', validate, bare, 250, 'node -e 0');
    printExtra('sagaloop dryrun', dryrun, bare, 250, 'node -e 0');
  },
  async run() {
    const dataDir = scratch({ 'one.yaml': { steps: [{ id: 'one', run: 'true' }] } });
    const alone = async () => {
      let server;
      return timed(async () => (server = await embedded.startEmbeddedServer({ dataDir }))).finally(() => server.stop());
    };
    const [server, run] = await inTurns([alone, cli('run', join(dataDir, 'one.yaml'), '--data-dir', dataDir)]);
    printExtra('sagaloop run, one step', run, server, 1000, 'the server to start');
  },
  async simulator() {
    const { plan } = await parseBlueprint(JSON.stringify(largest(99)));
    const run = (count) => () =>
      timed(async () => {
        const { rows } = await simulate(plan, { input: { items: range(count) }, outcomes: { '*': {} } });
        assert.equal(rows.length, count * 99 + 1);
      });
    const [less, more] = await inTurns([run(99), run(999)], 3);
    const rate = 98_901 / (median(more) / 1000);
    print('The simulator on 999 × 99 rows', `${Math.round(rate / 1000)},000 rows/s`, '≥ 100,000', rate >= 100_000);
    printRatio('  time for ten times the rows', [more, less], { atMost: 11, note: `${ms(less)} to ${ms(more)}` });
  },
};
