import { execFileSync } from 'node:child_process';
import { eventually, folders, freePort } from './support';

const folder = folders();
const blueprint = (word) => `steps: [{id: a, call: say, with: {word: ${word}}}]`;

test('dev serves edits to blueprints and to what handlers import, survives a broken one, and leaves nothing running', async () => {
  const here = folder(
    {
      'x.yaml': blueprint('one'),
      'lib/mark.mjs': 'export default ".";',
      'h.mjs': `
        import { appendFileSync } from 'node:fs';
        import mark from './lib/mark.mjs';
        export default { say: ({ word }) => appendFileSync('log', word + mark + '\\n') };`,
    },
    // Nothing listens there, so all that works has kept to the embedded server.
    { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}`, SAGALOOP_TASK_QUEUE: undefined },
  );
  const dev = here.spawn(['dev', '--handlers', 'h.mjs']);
  const [start] = await dev.says(/sagaloop start .*/);
  const [page, ui] = dev.stderr.match(/http:\S+/g);
  expect((await fetch(new URL('/api/sagas', page))).status).toBe(401);
  expect((await fetch(`${ui}/api/v1/namespaces/default`)).status).toBe(200);

  here.write('x.yaml', blueprint('two'));
  await dev.says(/(Serving x.*){2}/s);
  here.write('lib/mark.mjs', 'export default "!";');
  await dev.says(/(Serving x.*){3}/s);
  here.write('x.yaml', 'stpes: []');
  await dev.says(/UNKNOWN_KEY.*still served/s);
  expect((await here.paste(start)).code).toBe(0);
  await eventually(() => here.has('log'));
  expect(here.lines('log')).toEqual(['two!']);

  const processes = (...args) => execFileSync('ps', ['-A', '-ww', '-o', ...args], { encoding: 'utf8' }).split('\n');
  const workers = processes('ppid=,pid=').flatMap((line) => {
    const [parent, pid] = line.trim().split(/\s+/);
    return Number(parent) === dev.child.pid ? [pid] : [];
  });
  expect(workers).not.toEqual([]);
  dev.kill('SIGINT');
  const { code, stderr } = await dev.ended;
  // The step's own write to the folder was no edit.
  expect([code, stderr.match(/Serving x|still served/g).length]).toEqual([0, 4]);
  expect(processes('args=').filter((line) => line.includes(here.dir))).toEqual([]);
  await eventually(
    () => !processes('pid=,stat=').some((line) => workers.includes(line.trim().split(' ')[0]) && !line.includes('Z')),
  );
}, 120_000);
