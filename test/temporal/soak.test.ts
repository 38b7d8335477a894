import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

test('a small soak holds', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['bench/soak.mjs', '--small']);
  expect(stdout).toContain('ok    108 were undone once each, in exact reverse order');
}, 120_000);
