import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { forkWorker } from '../support/fork';
import { ADDRESS, eventually, openLab } from '../support/lab';

const UNDO = 'compensation: {call: work, with: {text: undone}}';
const blueprints = {
  again: `steps: [{id: a, call: work, with: {text: a}}, {id: b, call: work, with: {text: b, ms: 60000}, ${UNDO}}]`,
  once: `steps: [{id: b, call: work, with: {text: b, ms: 60000}, on_crash: fail, ${UNDO}}]`,
  draining: `steps: [{id: b, call: work, with: {text: b, ms: 12000}, on_crash: fail, ${UNDO}}]`,
  thenFails: `steps: [{id: b, call: work, with: {text: b, ms: 60000, failAgain: true}, ${UNDO}}]`,
  undoing: `
steps:
  - {id: a, call: work, with: {text: a}, ${UNDO}}
  - {id: b, call: work, with: {text: b}, compensation: {call: work, with: {text: unb, ms: 60000}}}
  - {id: c, run: exit 1}`,
  script: `
steps:
  - id: s
    on_crash: fail
    run: echo "began $$" >> "$SAGA_ID.log"; sleep 60
    compensation: {run: 'kill -0 "$(cut -d" " -f2 "$SAGA_ID.log")" 2>/dev/null && echo alive >> "$SAGA_ID.log"; echo undone >> "$SAGA_ID.log"'}`,
};

/** Stops a worker in the middle of each blueprint, with another standing by, and gives what came of each. */
async function interrupt(signal, names) {
  const lab = await openLab({ blueprints, idle: true });
  const start = () =>
    forkWorker(join(__dirname, 'fixtures/worker.mjs'), { address: ADDRESS, taskQueue: lab.taskQueue, dir: lab.dir });
  const linesOf = (id) => {
    const file = join(lab.dir, `${id}.log`);
    return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
  };
  const workers = [await start()];
  try {
    const ids = await Promise.all(names.map((name) => lab.sagas.start(name)));
    await eventually('every step', () => ids.every((id) => linesOf(id).some((line) => line.startsWith('began'))));
    const exit = workers[0].kill(signal);
    workers.push(await start());
    const views = await Promise.all(ids.map((id) => lab.ends(id)));
    const results = views.map(({ id, blueprint, status }) => {
      const lines = linesOf(id);
      return [
        blueprint,
        {
          status,
          effects: lines.map((line) => line.replace(/ \S+$/, '')),
          keys: lines.map((line) => line.split(' ').at(-1)),
        },
      ];
    });
    return { exitCode: await exit, ...Object.fromEntries(results) };
  } finally {
    await Promise.all(workers.map((worker) => worker.kill()));
    await lab.close();
  }
}

test.concurrent('after kill -9, another worker repeats only the running step, or undoes it', async () => {
  const { again, once, thenFails, undoing, script } = await interrupt('SIGKILL', [
    'again',
    'once',
    'thenFails',
    'undoing',
    'script',
  ]);
  expect(again).toMatchObject({ status: 'COMPLETED', effects: ['a', 'began b', 'b'] });
  expect(again.keys[2]).toBe(again.keys[1]);
  expect(once).toMatchObject({ status: 'COMPENSATED', effects: ['began b', 'undone'] });
  expect(thenFails).toMatchObject({ status: 'COMPENSATED', effects: ['began b', 'undone'] });
  expect(undoing).toMatchObject({ status: 'COMPENSATED', effects: ['a', 'b', 'began unb', 'unb', 'undone'] });
  expect(script).toMatchObject({ status: 'COMPENSATED', effects: ['began', 'undone'] });
});

test.concurrent('SIGTERM fails no saga, and lets work that may not be repeated finish', async () => {
  const { exitCode, again, draining, undoing } = await interrupt('SIGTERM', ['again', 'draining', 'undoing']);
  expect(exitCode).toBe(0);
  expect(again).toMatchObject({ status: 'COMPLETED', effects: ['a', 'began b', 'b'] });
  expect(draining).toMatchObject({ status: 'COMPLETED', effects: ['began b', 'b'] });
  expect(undoing).toMatchObject({ status: 'COMPENSATED', effects: ['a', 'b', 'began unb', 'unb', 'undone'] });
});
