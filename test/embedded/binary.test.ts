import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findTemporal } from '../../src/worker/embedded';

// The real download would leave this machine.
jest.mock('@temporalio/testing', () => ({
  TestWorkflowEnvironment: { createLocal: () => Promise.reject(new Error('offline')) },
}));

const original = process.env;
let root;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'sagaloop-binary-'));
  mkdirSync(join(root, 'bin'));
  process.env = { PATH: join(root, 'bin'), XDG_CACHE_HOME: join(root, 'cache') };
});
afterEach(() => {
  process.env = original;
  rmSync(root, { recursive: true });
});

function program(name, script = '') {
  const path = join(root, 'bin', name);
  writeFileSync(path, `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
  return path;
}

test('the named program wins over the one on PATH', async () => {
  const onPath = program('temporal');
  expect(await findTemporal()).toBe(onPath);
  process.env.SAGALOOP_TEMPORAL_BIN = program('mine');
  expect(await findTemporal()).toBe(join(root, 'bin', 'mine'));
});

test('a named program that is missing is an error, not a reason to look elsewhere', async () => {
  program('temporal');
  process.env.SAGALOOP_TEMPORAL_BIN = join(root, 'nothing');
  await expect(findTemporal()).rejects.toThrow(/SAGALOOP_TEMPORAL_BIN.*not a program/);
});

test('two installations at once leave one whole program, which is then reused', async () => {
  program('micromamba', 'mkdir -p "$5/bin"; echo whole > "$5/bin/temporal"; chmod +x "$5/bin/temporal"');
  const onInstall = jest.fn();
  const [first, second] = await Promise.all([findTemporal(onInstall), findTemporal(onInstall)]);
  expect(second).toBe(first);
  expect(readFileSync(first, 'utf8')).toBe('whole\n');
  expect(readdirSync(join(root, 'cache', 'sagaloop'))).toEqual(['temporal']);
  expect(await findTemporal(onInstall)).toBe(first);
  expect(onInstall).toHaveBeenCalledTimes(2);
});

test('when nothing works, the error gives each cause and the remedy', async () => {
  program('conda', 'echo no such channel >&2; exit 1');
  await expect(findTemporal()).rejects.toThrow(/conda-forge: no such channel.*offline.*SAGALOOP_TEMPORAL_BIN/s);
});
