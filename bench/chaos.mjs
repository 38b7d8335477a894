// npm run chaos [-- --seed N]: sagas of every shape, while workers and the server are killed and people interfere.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import { SagaClient } from 'sagaloop';
import { audit, FAULTS } from './lib/audit.mjs';
import { claim, embedded, MACHINE, pool, range, readEffects, scratch, startWorker, until } from './lib/rig.mjs';
import { FILES, SHAPES } from './lib/shapes.mjs';

const option = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({ options: { seed: option('1'), sagas: option('500'), kills: option('70') } });
const [count, kills] = [Number(values.sagas), Number(values.kills)];
const SETTLE_SECONDS = 300;

/** Each actor has its own sequence, so that one's timing does not change another's choices. */
function dice(stream) {
  let state = Number(values.seed) * 7919 + stream * 104_729;
  const next = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  return (choices) => choices[Math.floor(next() * choices.length)];
}

const dir = scratch(FILES);
const listener = createServer().listen(0, '127.0.0.1');
await once(listener, 'listening');
const { port } = listener.address();
await once(listener.close(), 'close');
const address = `127.0.0.1:${port}`;
const connection = Connection.lazy({ address });
const sagas = new SagaClient(new Client({ connection }));

let server;
process.on('exit', () => server?.kill('SIGKILL'));
async function startServer() {
  const settings = ['frontend.enableServerVersionCheck=false', ...embedded.SERVER_TUNING];
  const flags = [
    '--headless',
    '--ip',
    '127.0.0.1',
    '--port',
    port,
    '--db-filename',
    join(dir, 'temporal.db'),
    '--sqlite-pragma',
    'journal_mode=WAL',
  ];
  const args = ['server', 'start-dev', ...flags, ...settings.flatMap((setting) => ['--dynamic-config-value', setting])];
  server = spawn(await embedded.findTemporal(), args, { stdio: 'ignore' });
  await until('the server', () =>
    connection.workflowService.describeNamespace({ namespace: 'default' }).catch(() => false),
  );
}

// Short histories and small pages, so that kills also land in continue-as-new and in the archive.
const newWorker = () => startWorker({ address, dir, plugin: { continueAfterEvents: 40, pageBytes: 2048 } });
const tally = { SIGKILL: 0, SIGTERM: 0, server: 0, approve: 0, reject: 0, cancel: 0, resume: 0, retry: 0 };
const ids = [];

async function startSome(pick, many) {
  while (many-- > 0 && ids.length < count) {
    const input = {
      ms: pick([0, 100, 400, 1500]),
      fail: pick(['none', 'none', 'none', 'a', 'b', 'c', 'c']),
      careless: pick([true, false]),
    };
    ids.push(await sagas.start(pick(Object.keys(SHAPES)), { id: `saga-${ids.length}`, input }));
  }
}

async function wreak(workers) {
  const [pick, pickSaga] = [dice(1), dice(2)];
  for (const turn of range(kills)) {
    await startSome(pickSaga, Math.ceil(count / kills));
    await sleep(pick([200, 600, 1200, 2000]));
    const victim = pick([0, 1]);
    const how = turn % 7 === 3 ? 'server' : pick(['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGTERM']);
    tally[how] += 1;
    if (how === 'server') {
      server.kill('SIGKILL');
      await once(server, 'exit');
      await sleep(pick([0, 0, 9000]));
      await startServer();
    } else {
      await workers[victim].kill(how);
      workers[victim] = await newWorker();
    }
  }
}

/** A request may be refused, or cut off by a kill. The audit must hold either way. */
async function interfere(pick, recoveries) {
  const by = { actor: 'chaos' };
  const attempt = (what, ...args) =>
    sagas[what](...args).then(
      () => (tally[what] += 1),
      () => undefined,
    );
  const listed = await Array.fromAsync(sagas.list()).catch(() => undefined);
  await pool(listed ?? [], 20, async ({ id, status, gates, ended_at }) => {
    const mayRecover = (recoveries.get(id) ?? 0) < (ended_at ? 1 : 2);
    if (status === 'PAUSED' || (ended_at && status !== 'COMPLETED' && mayRecover)) {
      recoveries.set(id, (recoveries.get(id) ?? 0) + 1);
      const what = mayRecover ? pick(['resume', 'retry', 'cancel', 'cancel']) : 'cancel';
      if (!ended_at || what !== 'cancel')
        await attempt(what, id, ...(what === 'retry' ? [pick(['a', 'b', 'loop', 'loop[1]'])] : []), by);
    } else if (!ended_at && pick(range(25)) === 0) {
      await attempt('cancel', id);
    }
    for (const { row, gate_id } of gates)
      await attempt(pick(range(12)) ? 'approve' : 'reject', id, row, { ...by, gateId: gate_id });
  });
  return (
    listed?.length === count &&
    listed.every(({ id, status, ended_at }) => ended_at && (status === 'COMPLETED' || recoveries.has(id)))
  );
}

console.log(`${MACHINE}\nseed ${values.seed}`);
const began = Date.now();
await startServer();
const workers = await Promise.all([newWorker(), newWorker()]);
let deadline = Infinity;
const havoc = wreak(workers).then(() => (deadline = Date.now() + SETTLE_SECONDS * 1000));
const [pick, recoveries] = [dice(3), new Map()];
for (let calm = 0; calm < 3 && Date.now() < deadline; await sleep(1000)) {
  const settled = await interfere(pick, recoveries);
  calm = settled && deadline < Infinity ? calm + 1 : 0;
}
await havoc;

const effects = readEffects(dir);
const found = [];
const ends = {};
await pool(ids, 10, async (id) => {
  const view = await sagas.show(id);
  ends[view.status] = (ends[view.status] ?? 0) + 1;
  const own = effects.filter(({ saga }) => saga === id);
  const faults = view.ended_at ? audit(view, own, SHAPES[view.blueprint].effects) : [['stuck', view.status]];
  for (const [fault, row] of faults) found.push({ fault, where: `${id} (${view.blueprint}) ${row}`, own });
});
console.log(
  `${ids.length} sagas, ${effects.length} effects and undos, ${((Date.now() - began) / 60_000).toFixed(1)} min`,
);
console.log(JSON.stringify(tally), JSON.stringify(ends));
for (const name of [...FAULTS, 'stuck']) {
  const cases = found.filter(({ fault }) => fault === name);
  claim(cases.length === 0, `${cases.length} ${name}`);
  for (const { where, own } of cases.slice(0, 5))
    console.log(`      ${where}: ${own.map(({ kind, row, seq }) => `${kind} ${row}#${seq}`).join(', ')}`);
}
process.exit();
