import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { openLab } from '../support/lab';
import { call, standIn, submit } from './model';
import { afterTest, scratch } from './support';

const EXAMPLE = join(__dirname, '../../examples/fix-until-green');

/** It mends the first failure that its prompt shows, after one try at changing the test. */
function mender({ prompt, turn }) {
  const [old_string, new_string, subject] = /(not ok \d+ -|✖) the subtotal/.test(prompt)
    ? ['line.price', 'line.price * line.quantity', 'Count quantities']
    : ['(percent / 100)', '(1 - percent / 100)', `Take the "discount" off; don't $(keep) it`];
  return [
    call('edit', { path: 'cart.test.mjs', old_string: 'assert.equal', new_string: 'void', replace_all: true }),
    call('read', { path: 'cart.mjs' }),
    call('edit', { path: 'cart.mjs', old_string, new_string }),
    submit({ subject }),
  ][turn];
}

async function setUp() {
  const repo = scratch();
  cpSync(join(EXAMPLE, 'project'), repo, { recursive: true });
  const git = (...args) => execFileSync('git', args, { cwd: repo, encoding: 'utf8', stdio: 'pipe' }).trim();
  git('init');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  git('add', '.');
  git('commit', '-m', 'Add a cart');
  const { requests } = await standIn(mender);
  const lab = await openLab({ idle: true });
  afterTest(() => lab.close());
  await lab.startWorker({ blueprints: EXAMPLE });
  const green = () => spawnSync(process.execPath, ['--test'], { cwd: repo }).status === 0;
  return { repo, git, lab, green, requests, start: () => lab.sagas.start('fix-until-green', { input: { repo } }) };
}

test('it mends a failing suite, shows the diff, commits on approval, and leaves a green suite alone', async () => {
  const { git, lab, green, requests, start } = await setUp();
  expect(green()).toBe(false);
  const id = await start();
  const gate = await lab.gate(id, 'commit');
  expect(gate.script).toContain('+  return lines.reduce((sum, line) => sum + line.price * line.quantity, 0);');
  expect(git('log', '--format=%s')).toBe('Add a cart');
  await lab.sagas.approve(id, 'commit', { actor: 'lee' });
  expect(await lab.ends(id)).toMatchObject({ status: 'COMPLETED', steps: { repair: { count: 2 } } });
  expect(git('show', '--name-only', '--format=%s')).toBe(`Take the "discount" off; don't $(keep) it\n\ncart.mjs`);
  expect([green(), git('status', '--porcelain')]).toEqual([true, '']);

  requests.length = 0;
  expect([(await lab.ends(await start())).status, requests]).toEqual(['COMPLETED', []]);
});

test('it commits no change but the approved one, stashes what it leaves, and will not start on uncommitted work', async () => {
  const { repo, git, lab, green, start } = await setUp();
  const id = await start();
  await lab.gate(id, 'commit');
  appendFileSync(join(repo, 'cart.mjs'), '// Added after the gate opened.\n');
  await lab.sagas.approve(id, 'commit', { actor: 'lee' });
  expect((await lab.ends(id)).status).toBe('COMPENSATED');
  expect([git('log', '--format=%s'), git('status', '--porcelain'), green()]).toEqual(['Add a cart', '', false]);

  git('stash', 'pop');
  expect((await lab.ends(await start())).error.message).toContain('Commit or stash your changes first');
  expect(green()).toBe(true);
});
