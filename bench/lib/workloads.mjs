// Sagas against hand-written workflows.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { SagaClient } from 'sagaloop';
import { openArena } from './arena.mjs';
import { median, megabytes, pool, range, startWorker, timed, until } from './rig.mjs';
import { inTurns, ms, print, printRatio } from './turns.mjs';

const items = (count) => ({ items: range(count) });

/** Gives what one saga and one workflow cost. */
async function duel(arena, label, name, input, { atLeast, copies = 1, tuned = false }) {
  const ids = [];
  const side = (at, run) => () => timed(async () => ([ids[at]] = await Promise.all(range(copies).map(run))));
  const [ours, hand, expert] = await inTurns([
    side(0, () => arena.saga(name, input)),
    side(1, () => arena.hand(name, input)),
    ...(tuned ? [side(2, () => arena.hand(name, { ...input, tuned }))] : []),
  ]);
  const [a, b] = await Promise.all(ids.map((id) => arena.costOf(id)));
  const counts = ['events', 'activities', 'actions'].map((what) => `${a[what]}/${b[what]} ${what}`).join(', ');
  printRatio(label, [hand, ours], { atLeast, note: `${ms(ours)} against ${ms(hand)}; ${counts}` });
  if (tuned) printRatio('  against one tuned with local activities', [expert, ours], { atLeast: 0.9 });
  return [a, b];
}

/** The time from the approval to the effect, which is stamped where it happens. */
async function approvals(arena) {
  const { sagas, client } = arena;
  const latency = (start, approve, stampOf) => async () => {
    const times = [];
    while (times.length < 15) {
      const id = await start();
      await sleep(100);
      const sent = performance.timeOrigin + performance.now();
      await approve(id);
      times.push(stampOf(await client.workflow.getHandle(id).result()).at - sent);
    }
    return median(times);
  };
  const signal = (id) => client.workflow.getHandle(id).signal('approve', { row: 'effect', actor: 'bench' });
  const saga = (approve) =>
    latency(
      () => sagas.start('approval'),
      approve,
      ({ steps }) => steps.effect,
    );
  const [hand, plain, confirmed] = await inTurns([
    latency(
      async () => (await arena.startHand('approval')).workflowId,
      signal,
      (result) => result,
    ),
    saga(signal),
    saga((id) => sagas.approve(id, 'effect', { actor: 'bench' })),
  ]);
  printRatio('Time from approval to effect, by signal', [plain, hand], {
    atMost: 1.2,
    note: `${ms(plain)} against ${ms(hand)}`,
  });
  printRatio('  by SagaClient', [confirmed, hand], { atMost: 1.2, note: `${ms(confirmed)} against ${ms(hand)}` });
}

/** Memory is how far the peak of a new worker rises. */
async function tenfold(arena, label, small, large) {
  const run = (job, through) => () => timed(() => arena.saga(...job, through));
  const [less, more] = await inTurns([run(small), run(large)], 3);
  const growth = [];
  for (const job of [small, large]) {
    const taskQueue = `alone-${label}-${growth.length}`;
    const worker = await startWorker({ address: arena.address, dir: arena.dir, taskQueue });
    const before = await worker.memory();
    await run(job, new SagaClient(arena.client, { taskQueue }))();
    growth.push(megabytes((await worker.memory()).peak - before.rss));
    await worker.kill();
  }
  const note = `${ms(less)} to ${ms(more)}; memory +${growth.join(' to +')}`;
  printRatio(`Time for ten times the ${label}`, [more, less], { atMost: 11, note });
}

/** The kill comes just after the step's first heartbeat, when the server takes longest to notice. */
async function takeover({ address, client, dir }) {
  const settings = { address, dir, taskQueue: 'takeover' };
  const sagas = new SagaClient(client, settings);
  let worker = await startWorker(settings);
  const round = async () => {
    const id = await sagas.start('slow');
    await sagas.accepted(id);
    await sleep(1200);
    const killed = Date.now();
    await worker.kill();
    worker = await startWorker(settings);
    const { steps } = await client.workflow.getHandle(id).result();
    assert(steps.effect.began > killed, 'The step ended before the kill.');
    return steps.effect.began - killed;
  };
  const [times] = await inTurns([round], 3);
  await worker.kill();
  const slowest = Math.max(...times);
  print('From kill -9 to the step on another worker', ms(times), '≤ 15 s', slowest <= 15_000, `${slowest} ms at worst`);
}

export const WORKLOADS = {
  async mix(arena) {
    const [ours, hand] = await duel(
      arena,
      'A loop of read, read, write, 100 times',
      'mix',
      { passes: 100 },
      { atLeast: 2, tuned: true },
    );
    const share = ours.actions / hand.actions;
    print('  billable actions', `${share.toFixed(2)}x`, '≤ 0.7x', share <= 0.7);
  },
  reads: (arena) => duel(arena, '999 reads, 20 at a time', 'reads', items(999), { atLeast: 3, tuned: true }),
  sequence: (arena) => duel(arena, '200 effects in sequence', 'sequence', items(200), { atLeast: 1 }),
  'fan-out': (arena) => duel(arena, '999 effects, 20 at a time', 'fanOut', items(999), { atLeast: 1 }),
  undone: (arena) => duel(arena, '100 effects, undone', 'undone', items(100), { atLeast: 1 }),
  shell: (arena) => duel(arena, '200 shell steps', 'scripts', items(200), { atLeast: 0.83 }),
  approval: approvals,
  async mcp(arena) {
    const perCall = (run, count) => async () => (await timed(() => run('mcp', items(count)))) / count;
    const [ours, hand] = await inTurns([perCall(arena.saga, 200), perCall(arena.hand, 10)], 3);
    printRatio('An MCP commit, against connecting for each', [hand, ours], { atLeast: 10 });
  },
  async stock(arena) {
    const stock = await openArena({ settings: [] });
    const run = (side) => () => timed(() => side('mix', { passes: 20 }));
    const [ours, hand] = await inTurns([run(arena.saga), run(stock.hand)], 3).finally(stock.close);
    printRatio('Server tuning: against a stock dev server', [hand, ours], { atLeast: 8 });
  },
  async scale(arena) {
    await tenfold(arena, 'iterations', ['mix', { passes: 99 }], ['mix', { passes: 990 }]);
    await tenfold(arena, 'steps', ['steps99', {}], ['steps990', {}]);
    await tenfold(arena, 'output bytes', ...[20_000, 200_000].map((bytes) => ['outputs', { ...items(50), bytes }]));
  },
  takeover,
  // These come last, as what they leave in the database slows the server.
  many: (arena) =>
    duel(
      arena,
      '300 such sagas at once, 3 times round',
      'mix',
      { passes: 3 },
      { atLeast: 1.5, copies: 300, tuned: true },
    ),
  async gates({ sagas }) {
    await pool(range(2000), 20, () => sagas.start('approval'));
    await until('2,000 gates', async () => (await Array.fromAsync(sagas.gates())).length === 2000, {
      seconds: 300,
      every: 1000,
    });
    const [times] = await inTurns([() => timed(() => Array.fromAsync(sagas.gates()))]);
    print('Listing the gates of 2,000 open sagas', ms(times), '');
  },
};
