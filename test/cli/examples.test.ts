import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { SERVER_TUNING } from '../../src/worker/embedded';
import { folders, ROOT } from './support';

const folder = folders();
const example = (path) => join(ROOT, 'examples', path);

test('the demo fills one order, and undoes another', async () => {
  const { code, stdout, stderr } = await folder().spawn([], {}, [process.execPath, example('order/demo.mjs')]).ended;
  expect(stdout).toMatch(/COMPLETED.*COMPENSATED.*The books are as they were/s);
  expect(stderr.match(/(?<=undo )\S+/g)).toEqual([
    'gather[2].reserve',
    'gather[1].reserve',
    'gather[0].reserve',
    'charge',
  ]);
  expect(code).toBe(0);
});

test('the rollout puts every region back when one is unhealthy, and else waits for approval', async () => {
  const here = folder({ 'live/stable': '1', 'outage/us': '' });
  const run = (input) => ['run', example('rollout/rollout.yaml'), '--input', JSON.stringify(input)];
  const live = () => ['canary', 'eu', 'us', 'stable'].map((region) => here.read(`live/${region}`));
  expect((await here.json(...run({ version: '2' }))).json.status).toBe('COMPENSATED');
  expect(live()).toEqual(['1', '1', '1', '1']);

  const second = here.spawn(run({ version: '2', regions: ['canary', 'eu'] }));
  await here.paste((await second.says(/sagaloop approve .*/))[0]);
  expect([(await second.ended).code, live()]).toEqual([0, ['2', '2', '1', '2']]);
});

test('the polling loop waits until its job is done', async () => {
  const { json } = await folder().json(
    'run',
    example('polling/export.yaml'),
    '--handlers',
    example('polling/handlers.ts'),
  );
  expect(json.steps.poll.last).toEqual({ state: 'done' });
  expect(json.steps.report.stdout).toBe(`ready after ${json.steps.poll.count} polls\n`);
});

test('the starter takes its cards back when told to fail', async () => {
  const here = folder();
  const { json } = await here.json('run', example('starter/hello.yaml'), '--input', '{"fail": true}');
  expect(json.rows.map(({ status }) => status)).toEqual([...Array(3).fill('COMPENSATED'), 'SKIPPED', 'FAILED']);
  expect([here.has('cards'), here.has(`cards/${json.id}-0.txt`)]).toEqual([true, false]);
});

test("the compose stack has the embedded server's tuning, and publishes ports only on loopback", () => {
  const read = (path) => parse(readFileSync(join(ROOT, path), 'utf8'), { merge: true });
  const settings = Object.entries(read('deploy/dynamic-config.yaml')).map(
    ([key, [{ value }]]: any) => `${key}=${value}`,
  );
  expect(settings).toEqual(['frontend.enableServerVersionCheck=false', ...SERVER_TUNING]);
  const ports = Object.values(read('docker-compose.yml').services).flatMap(({ ports = [] }: any) => ports);
  expect(new Set(ports.map((port) => port.split(':')[0]))).toEqual(new Set(['127.0.0.1']));
});
