import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { historyFromJSON, historyToJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { version } from '../../package.json';
import { SagaPlugin } from '../../src';
import { call, standIn, submit } from '../models/model';
import { eventually, openLab, quietRuntime } from '../support/lab';
import { SCENARIOS } from './scenarios';

const FOLDER = join(__dirname, '../histories');

/** What says where a history was recorded, and has no part in replay. */
const LOCAL = ['identity', 'stackTrace', 'stickyTaskQueue', 'workerVersion', 'binaryChecksum'];

async function faultsOf(runs) {
  quietRuntime();
  const histories = runs.map(({ workflowId, history }) => ({ workflowId, history: historyFromJSON(history) }));
  const results = await Array.fromAsync(
    Worker.runReplayHistories({ plugins: [new SagaPlugin({ blueprints: [] })] }, histories),
  );
  expect(results).toHaveLength(runs.length);
  return results.flatMap(({ workflowId, error }) => (error ? `${workflowId}: ${error.message}` : []));
}

async function record() {
  await standIn(({ turn }) =>
    turn === 0 ? call('ask_human', { question: 'Which colour?' }) : submit({ text: 'blue' }),
  );
  const lab = await openLab({
    blueprints: Object.fromEntries(Object.entries(SCENARIOS).map(([name, { yaml }]) => [name, yaml])),
    workdir: '/',
    graceSeconds: 1,
    continueAfterEvents: 80,
    pageBytes: 4096,
    notify() {},
    worker: { identity: 'worker', activities: { charge: async () => ({ charged: true }) } },
  });
  try {
    const sagas = Object.entries(SCENARIOS).map(async ([name, { drive, ends }]) => {
      const id = await lab.sagas.start(name);
      await drive?.(lab, id);
      expect([name, (await lab.ends(id)).status]).toEqual([name, ends]);
    });
    await Promise.all(sagas);
    const listed = await eventually('every run to close', async () => {
      const runs = await Array.fromAsync(lab.client.workflow.list({ query: `TaskQueue = '${lab.taskQueue}'` }));
      return runs.every(({ closeTime }) => closeTime) && runs;
    });
    // One chunk and one notice stand for the rest.
    const kept = listed.filter((run) => run.type === 'saga' || run === listed.find(({ type }) => type === run.type));
    return await Promise.all(
      kept.map(async ({ workflowId, runId }) => {
        const json = historyToJSON(await lab.client.workflow.getHandle(workflowId, runId).fetchHistory());
        const portable = (key, value) =>
          key === 'normalName' || LOCAL.includes(key)
            ? undefined
            : value?.kind?.includes?.('STICKY')
              ? { name: 'sticky' }
              : value;
        return { workflowId, history: JSON.parse(json, portable) };
      }),
    );
  } finally {
    await lab.close();
  }
}

test('what this version records, it replays', async () => {
  const runs = await record();
  expect(await faultsOf(runs)).toEqual([]);
  if (process.env.RECORD) writeFileSync(join(FOLDER, `${version}.json.gz`), gzipSync(JSON.stringify(runs)));
}, 180_000);

const recorded = (name) => JSON.parse(gunzipSync(readFileSync(join(FOLDER, name))).toString());

test('what each release recorded, this version replays', async () => {
  const names = readdirSync(FOLDER);
  expect(names).toContain(`${version}.json.gz`);
  for (const name of names) expect(await faultsOf(recorded(name))).toEqual([]);
}, 120_000);

test('replay notices a step that has changed', async () => {
  const run = recorded('0.1.0.json.gz').find(({ workflowId }) => workflowId.startsWith('cancelled'));
  const changed = JSON.parse(JSON.stringify(run).replaceAll('slow #0', 'slow #1'));
  expect(await faultsOf([changed])).toEqual([expect.stringMatching(/nondetermin/i)]);
});

test('reads that outlast their workflow task replay in the order that they ended', async () => {
  const race = `
max_parallel: 2
steps:
  - {id: first, call: look}
  - {id: quick, needs: [first], activity: charge}
  - {id: slow, needs: [first], call: dawdle}
  - {id: after_quick, needs: [quick], call: note}
  - {id: after_slow, needs: [slow], call: note}`;
  const lab = await openLab({
    blueprints: { race },
    handlers: { dawdle: { readOnly: true, run: () => sleep(4000, {}) } },
    worker: { activities: { charge: async () => ({}) } },
  });
  try {
    const { workflowId } = await lab.client.workflow.start('saga', {
      taskQueue: lab.taskQueue,
      workflowId: crypto.randomUUID(),
      workflowTaskTimeout: '2s',
      args: [{ blueprint: 'race' }],
    });
    expect((await lab.ends(workflowId)).status).toBe('COMPLETED');
    const [history] = await lab.histories(workflowId);
    expect(await faultsOf([{ workflowId, history: JSON.parse(historyToJSON(history)) }])).toEqual([]);
  } finally {
    await lab.close();
  }
});

test('a wide fan-out of reads leaves no timer to spoil its last workflow task, and replays', async () => {
  const fan = 'steps: [{id: each, foreach: input.items, parallel: 20, call: look, with: {n: {cel: item}}}]';
  const lab = await openLab({ blueprints: { fan } });
  try {
    const workflowId = await lab.sagas.start('fan', { input: { items: [...Array(700).keys()] } });
    expect((await lab.sagas.result(workflowId)).status).toBe('COMPLETED');
    const [history] = await lab.histories(workflowId);
    const count = (kind) => history.events.filter((event) => event[`${kind}EventAttributes`]).length;
    expect(count('timerStarted')).toBeGreaterThan(0);
    expect([count('timerFired') + count('timerCanceled'), count('workflowTaskFailed')]).toEqual([
      count('timerStarted'),
      0,
    ]);
    expect(await faultsOf([{ workflowId, history: JSON.parse(historyToJSON(history)) }])).toEqual([]);
  } finally {
    await lab.close();
  }
});
