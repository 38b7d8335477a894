import { openLab } from '../support/lab';
import { eventually, folders, freePort, unique, webhook } from './support';

const folder = folders();
const HANDLERS = `
  import { appendFileSync, existsSync } from 'node:fs';
  export default {
    async slow(args, { log }) {
      const loop = {};
      log.info('began\\n\\x1b[2J', { level: 'forged', big: 1n });
      log.info('looped', Object.assign(loop, { loop }));
      while (!existsSync('go')) await new Promise((r) => setTimeout(r, 20));
      appendFileSync('log', 'slow\\n');
    },
  };`;

/** A client for the queue that the folder's worker will serve. */
async function setUp(files) {
  const lab = await openLab({ idle: true });
  return { lab, here: folder(files, { SAGALOOP_TASK_QUEUE: lab.taskQueue }) };
}

test('a worker logs JSON, answers probes, exports metrics, calls the webhook and drains on SIGTERM', async () => {
  const { lab, here } = await setUp({
    'b/gated.yaml': 'steps: [{id: a, requires_approval: true, run: "true"}]',
    'b/slow.yaml': 'steps: [{id: work, call: slow}]',
    'h.mjs': HANDLERS,
  });
  const { notices, host } = await webhook(1);
  const [health, metrics] = [await freePort(), await freePort()];
  const get = (port, path) => fetch(`http://127.0.0.1:${port}${path}`).catch(() => undefined);
  const worker = here.spawn(
    ['worker', '--blueprints', 'b', '--handlers', 'h.mjs', '--health', `${health}`, '--metrics', `${metrics}`],
    { SAGALOOP_NOTIFY_URL: `http://me:s3cret@${host}/t0ken` },
  );
  try {
    await eventually(async () => (await get(health, '/readyz'))?.status === 200);
    const gated = await lab.sagas.start('gated');
    await eventually(() => notices.length === 2);
    expect(notices[1]).toMatchObject({
      id: notices[0].id,
      event: 'gate_opened',
      authorization: `Basic ${btoa('me:s3cret')}`,
    });
    await lab.sagas.approve(gated, 'a', { actor: 'lee' });
    await eventually(() => notices.some(({ event }) => event === 'ended'));
    const exported = await (await get(metrics, '/metrics')).text();
    expect(exported).toMatch(/^sagaloop_sagas\{.*status="COMPLETED".*\} 1$/m);
    expect(exported).toMatch(/^sagaloop_step_duration_count\{.*step="a".*\} 1$/m);
    expect(exported).toMatch(/^sagaloop_open_gates\{/m);

    const slow = await lab.sagas.start('slow');
    await worker.says(/looped/);
    worker.kill('SIGTERM');
    await eventually(async () => (await get(health, '/readyz')).status === 503);
    expect((await get(health, '/healthz')).status).toBe(200);
    here.write('go', '');
    const { code, stderr } = await worker.ended;
    expect([code, here.lines('log')]).toEqual([0, ['slow']]);

    const log = stderr
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const ofRow = { level: 'info', sagaId: slow, rowId: 'work' };
    expect(log).toContainEqual(expect.objectContaining({ ...ofRow, message: 'began\n\x1b[2J', big: '1' }));
    expect(log).toContainEqual(expect.objectContaining({ ...ofRow, message: 'looped' }));
    expect(stderr).not.toMatch(/s3cret|t0ken|taskToken/);
  } finally {
    await lab.close();
  }
});

test('--data-converter keeps what a saga stores from Temporal, and the CLI and the page read it back', async () => {
  const { lab, here } = await setUp({
    'x.yaml': 'steps: [{id: a, run: "echo {{ .Input.card }}; echo {{ .Input.card }} >&2; exit 1"}]',
    'codec.ts': `
      const flip = async (payloads: any[]) => payloads.map((p) => ({ ...p, data: p.data?.map((byte: number) => byte ^ 0xff) }));
      export default { payloadCodecs: [{ encode: flip, decode: flip }] };`,
  });
  const id = unique('coded');
  const converter = ['--data-converter', 'codec.ts'];
  try {
    const { json } = await here.json('run', 'x.yaml', '--id', id, '--input', '{"card": "4242-secret"}', ...converter);
    expect(json.rows[0].output.stdout).toBe('4242-secret\n');
    const [{ events }] = await lab.histories(id);
    const stored = Buffer.concat(events.map((event) => event.constructor.encode(event).finish()));
    expect([stored.includes(id), stored.includes('4242-secret')]).toEqual([true, false]);

    const web = here.spawn(['web', ...converter]);
    expect((await here.run('show', id, 'a', ...converter)).stdout).toContain('│ 4242-secret');
    const [link] = await web.says(/http:\S+/);
    const [cookie] = (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie').split(';');
    const answer = await fetch(new URL(`/api/sagas/${id}`, link), { headers: { cookie } });
    expect(await answer.text()).toContain('4242-secret');
    web.kill('SIGTERM');
    expect((await web.ended).code).toBe(0);
  } finally {
    await lab.close();
  }
});
