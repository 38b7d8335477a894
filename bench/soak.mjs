// npm run soak: the largest saga runs, fails at the end, and is undone.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { SagaClient } from 'sagaloop';
import { largest } from './lib/blueprints.mjs';
import { claim, MACHINE, megabytes, range, readEffects, scratch, startServer, startWorker, timed } from './lib/rig.mjs';

const { values } = parseArgs({ options: { small: { type: 'boolean' } } });
const [iterations, steps] = values.small ? [12, 9] : [999, 99];
const plugin = values.small ? { continueAfterEvents: 100, pageBytes: 4096 } : {};
const total = iterations * steps;

console.log(`${MACHINE}\n${iterations} × ${steps} rows`);
const server = await startServer();
const dir = scratch({ 'largest.yaml': largest(steps) });
const worker = await startWorker({ address: server.address, dir, plugin });
const sagas = new SagaClient(server.client);
const id = await sagas.start('largest', { input: { items: range(iterations) } });

const samples = [];
const result = sagas.result(id);
const start = Date.now();
while (!(await Promise.race([result, sleep(60_000, undefined, { ref: false })]))) {
  samples.push((await worker.memory()).rss);
  const { memo } = await server.client.workflow.getHandle(id).describe();
  console.log(`${samples.length} min: ${memo.sagaloop.status}, worker ${megabytes(samples.at(-1))}`);
}
const { status } = await result;
const minutes = (Date.now() - start) / 60_000;
const { peak } = await worker.memory();
await worker.kill();

const effects = readEffects(dir);
const [acts, undos] = [effects.slice(0, total), effects.slice(total)];
const ids = range(total).map((seq) => `each[${Math.floor(seq / steps)}].s${seq % steps}`);
const mirrored = (undo, at) => undo.kind === 'undo' && undo.key === acts.at(-1 - at).key;
claim(status === 'COMPENSATED', `the saga ended as ${status}, after ${minutes.toFixed(1)} min`);
claim(
  ids.every((row, at) => acts[at]?.kind === 'act' && acts[at].row === row),
  `${acts.length} effects ran once each, in order`,
);
claim(undos.length === total && undos.every(mirrored), `${undos.length} were undone once each, in exact reverse order`);

let rows;
const listing = await timed(async () => ({ rows } = await sagas.show(id)));
const listed = ids.every((row, at) => rows[at]?.id === row && rows[at].status === 'COMPENSATED');
claim(listed, `${rows.length} rows were listed in ${(listing / 1000).toFixed(1)} s, with no worker`);

const runs = await Array.fromAsync(server.client.workflow.list({ query: `WorkflowId = '${id}'` }));
const longest = Math.max(...runs.map(({ historyLength }) => historyLength));
claim(runs.length > 1 && longest <= 10_000, `the longest of ${runs.length} histories has ${longest} events`);

// A small run is over too soon for its times and memory to mean anything.
if (!values.small) {
  for (const [name, phase] of Object.entries({ effects: acts, undos })) {
    const tenth = Math.floor(total / 10);
    const [first, last] = [phase[tenth].time - phase[0].time, phase.at(-1).time - phase.at(-1 - tenth).time];
    const seconds = `${(last / 1000).toFixed(0)} s against ${(first / 1000).toFixed(0)} s`;
    claim(
      last / first <= 1.2,
      `the last tenth of the ${name} took ${(last / first).toFixed(2)}x the first: ${seconds}`,
    );
  }
  const quarters = range(4).map((at) =>
    Math.max(...samples.filter((_, minute) => Math.floor((4 * minute) / samples.length) === at)),
  );
  const flat = quarters[3] <= 1.2 * quarters[1];
  claim(
    flat && peak < 1e9,
    `the worker's memory peaked at ${megabytes(peak)}; by quarter: ${quarters.map(megabytes).join(', ')}`,
  );
}
await server.stop();
