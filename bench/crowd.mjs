// npm run crowd: 10,000 sagas wait at gates on one worker.
import { SagaClient } from 'sagaloop';
import { BLUEPRINTS } from './lib/blueprints.mjs';
import {
  claim,
  MACHINE,
  median,
  megabytes,
  pool,
  range,
  scratch,
  startServer,
  startWorker,
  timed,
  until,
} from './lib/rig.mjs';

const COUNT = 10_000;
const BATCH = 2000;

console.log(MACHINE);
const server = await startServer();
const worker = await startWorker({
  address: server.address,
  dir: scratch({ 'approval.yaml': BLUEPRINTS['approval.yaml'] }),
});
const sagas = new SagaClient(server.client);

const memory = [];
for (let started = 0; started < COUNT; started += BATCH) {
  await pool(range(BATCH), 20, async (n) =>
    sagas.accepted(await sagas.start('approval', { id: `saga-${started + n}` })),
  );
  memory.push((await worker.memory()).rss);
  console.log(`${started + BATCH} wait: worker ${megabytes(memory.at(-1))}`);
}
const allListed = async () => (await Array.fromAsync(sagas.gates())).length === COUNT;
await until('every gate to be listed', allListed, { seconds: 300, every: 2000 });
console.log(`their gates were listed in ${((await timed(allListed)) / 1000).toFixed(1)} s`);

const times = [];
for (const id of range(100).map((n) => `saga-${(n * COUNT) / 100}`)) {
  times.push(await timed(() => sagas.approve(id, 'effect', { actor: 'bench' }).then(() => sagas.result(id))));
}
const { peak } = await worker.memory();
claim(peak < 1e9 && memory.at(-1) <= 1.25 * memory[1], `the worker's memory peaked at ${megabytes(peak)}`);
const slowest = Math.max(...times);
claim(
  slowest < 2000,
  `100 of them, old and new, went from approval to their end in ${median(times).toFixed(0)} ms, and ${slowest.toFixed(0)} ms at worst`,
);
await worker.kill();
await server.stop();
