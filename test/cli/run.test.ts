import { execFileSync } from 'node:child_process';
import { EMBEDDED, eventually, folders, unique, webhook } from './support';

const folder = folders();

const STEPS = `
steps:
  - {id: a, run: echo a >> log, compensation: {run: echo undo-a >> log}}
  - {id: b, run: 'echo b >> log; until [ -e go ]; do sleep 0.05; done; echo b-done >> log', compensation: {run: echo undo-b >> log}}
  - {id: c, run: echo c >> log}
`;

test('TypeScript handlers run, and nothing that they print reaches the JSON', async () => {
  const here = folder({
    'pay.yaml': 'steps: [{id: pay, call: pay, with: {cents: {from: $.input.cents}}}]',
    'tax.ts': 'export const tax = (cents: number): number => cents / 5;',
    'handlers.ts': `
      import { tax } from './tax';
      console.log('loading');
      setInterval(() => {}, 1000);
      export default { pay({ cents }: { cents: number }, ctx) { console.log('paying'); ctx.log.info('paid'); return { tax: tax(cents) }; } };`,
  });
  const command = here.spawn(['run', 'pay.yaml', '--handlers', 'handlers.ts', '--input', '@-', '--json']);
  command.child.stdin.end('{"cents": 50}');
  const { code, stdout, stderr } = await command.ended;
  expect(JSON.parse(stdout)).toMatchObject({ status: 'COMPLETED', started_by: 'lee', steps: { pay: { tax: 10 } } });
  expect(stderr).toMatch(/loading.*paying.*pay · paid/s);
  expect(code).toBe(0);
});

test('a missing or malformed handler is reported before any step runs', async () => {
  const here = folder({
    'x.yaml': 'steps: [{id: a, run: touch ran}, {id: b, call: pay}]',
    'h.mjs': 'export default { pay: 3 };',
  });
  const [missing, malformed] = await Promise.all([
    here.run('run', 'x.yaml'),
    here.run('run', 'x.yaml', '--handlers', 'h.mjs'),
  ]);
  expect(missing.stderr).toMatch(/^error: .*"pay", and there is no such handler.*--handlers/s);
  expect(malformed.stderr).toMatch(/^error: Handler "pay" must be a function/);
  expect([missing.code, malformed.code, here.has('ran')]).toEqual([2, 2, false]);
});

test('off a terminal, a gate prints commands that work when pasted, and the server ends with the last of them', async () => {
  const here = folder(
    { 'x.yaml': 'steps: [{id: each, foreach: [1], requires_approval: true, run: touch ran}]' },
    EMBEDDED,
  );
  const command = here.spawn(['run', 'x.yaml', '--data-dir', 'my data', '--id', "it's $x"]);
  const [line] = await command.says(/sagaloop approve .*--gate-id.*/);
  expect(here.has('ran')).toBe(false);
  expect((await here.paste(line)).code).toBe(0);
  expect([(await command.ended).code, here.has('ran')]).toEqual([0, true]);
  expect(execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })).not.toContain(here.dir);
});

test('Ctrl-C lets the running step finish, and the same id goes on from there, once', async () => {
  const here = folder({ 'x.yaml': STEPS }, EMBEDDED);
  const first = here.spawn(['run', 'x.yaml', '--input', '{"n":1}']);
  await eventually(() => here.lines('log').includes('b'));
  first.kill('SIGINT');
  await first.says(/Stopping/);
  here.write('go', '');
  const { code, stdout } = await first.ended;
  expect([code, here.lines('log')]).toEqual([130, ['a', 'b', 'b-done']]);

  const [again] = /sagaloop run .*/.exec(stdout);
  expect((await here.paste(again)).code).toBe(0);
  const other = await here.paste(`${again} --input '{"n":2}'`);
  expect([other.code, other.stderr]).toEqual([1, expect.stringContaining('started with other input')]);
  expect(here.lines('log')).toEqual(['a', 'b', 'b-done', 'c']);
});

test('a second Ctrl-C ends it at once, and --cancel then undoes the step that was cut short', async () => {
  const here = folder({ 'x.yaml': STEPS });
  const run = ['run', 'x.yaml', '--id', unique('cut')];
  const first = here.spawn(run);
  await eventually(() => here.lines('log').includes('b'));
  first.kill('SIGINT');
  await first.says(/Stopping/);
  first.kill('SIGINT');
  expect((await first.ended).code).toBe(130);

  const { code, json } = await here.json(...run, '--cancel');
  expect([code, json.status, json.error.code]).toEqual([1, 'COMPENSATED', 'CANCELLED']);
  expect(here.lines('log')).toEqual(['a', 'b', 'undo-b', 'undo-a']);
});

test('a saga that fails exits with 1, tells the webhook, and prints the command that resumes it', async () => {
  const here = folder({ 'x.yaml': 'steps: [{id: a, run: echo a >> log}, {id: b, run: test -e mended}]' });
  const { notices, host } = await webhook();
  const { code, stdout } = await here.run('run', 'x.yaml', '--notify-url', `http://${host}`);
  expect(notices).toMatchObject([{ event: 'ended', status: 'FAILED' }]);
  expect([code, stdout]).toEqual([1, expect.stringContaining('STEP_FAILED')]);
  here.write('mended', '');
  expect((await here.paste(/sagaloop run .*--resume.*/.exec(stdout)[0])).code).toBe(0);
  expect(here.lines('log')).toEqual(['a']);
});
