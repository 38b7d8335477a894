import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { parse } from 'yaml';
import { loadBlueprint } from '../src/blueprint';
import { dryRun } from '../src/simulator/dryrun';
import { simulate } from '../src/testing';
import { folderWith, ROOT } from './simulator/support';

const EXAMPLES = join(ROOT, 'examples');
const tested = new Set();

/** Each test of an example is given a `run` that simulates it. */
function example(path, tests) {
  const file = join(EXAMPLES, path);
  describe(path, () => {
    const exampleTest = (name, body) => {
      tested.add(path);
      test(name, () => body((options) => simulate(file, options)));
    };
    tests(exampleTest);

    test('no undo lacks an argument, whichever row fails', async () => {
      const { undo_check } = await dryRun((await loadBlueprint(file)).plan, { checkUndo: true });
      expect(undo_check).toMatchObject({ gaps: [], unchecked: [] });
    });
  });
}

/** Jest cannot import an ES module. */
function handlersOf(path) {
  const { code } = transformSync(readFileSync(join(EXAMPLES, path), 'utf8'), { loader: 'ts', format: 'cjs' });
  return jest.requireActual(join(folderWith({ 'handlers.cjs': code }), 'handlers.cjs')).default;
}

const start = process.cwd();
const read = (path) => readFileSync(path, 'utf8');
// The examples keep their state in the current directory.
beforeEach(() => process.chdir(folderWith()));
afterEach(() => {
  process.chdir(start);
  jest.restoreAllMocks();
});

example('order/order.yaml', (test) => {
  const handlers = handlersOf('order/handlers.mjs');
  const books = () => JSON.parse(read('shop.json'));

  test('an order is gathered from two warehouses, and shipped', async (run) => {
    const saga = await run({ handlers, input: { customer: 'ada', quantity: 8 } });
    expect([saga.status, saga.steps.ship]).toEqual(['COMPLETED', { parcels: 2 }]);
  });

  test('an order that cannot be filled leaves the books as they were', async (run) => {
    await run({ handlers, id: 'first', input: { customer: 'ada', quantity: 1 } });
    const before = books();
    const saga = await run({ handlers, input: { customer: 'bo', quantity: 20 } });
    expect(saga.error.code).toBe('LOOP_EXHAUSTED');
    expect(saga.undo).toEqual(['gather[2].reserve', 'gather[1].reserve', 'gather[0].reserve', 'charge']);
    expect(books()).toEqual(before);
  });

  test('a charge that lands and then times out is refunded', async (run) => {
    const charge = (call) => (handlers.charge(call.arguments), { timeout: true });
    const saga = await run({ handlers, outcomes: { charge }, input: { customer: 'ada', quantity: 2 } });
    expect([saga.row('charge').undo.output, books().payments]).toEqual([{ refunded: 2500 }, {}]);
  });
});

example('polling/export.yaml', (test) => {
  const handlers = handlersOf('polling/handlers.ts');

  test('it polls a second apart until the job is done', async (run) => {
    const poll = ['running', 'running', 'done'].map((state) => ({ output: { state } }));
    const saga = await run({ handlers, shell: true, outcomes: { poll } });
    expect([saga.steps.report.stdout, saga.elapsed_seconds]).toEqual(['ready after 3 polls\n', 2]);
  });

  test('a job that is never done is cancelled', async (run) => {
    jest.spyOn(Date, 'now').mockReturnValue(0);
    const saga = await run({ handlers });
    expect([saga.error.code, saga.undo, readdirSync('jobs')]).toEqual(['LOOP_EXHAUSTED', ['submit'], []]);
  });
});

example('rollout/rollout.yaml', (test) => {
  const release = (version) => ({ shell: true, input: { version }, decisions: { promote: 'approve' } });
  const live = () => ['canary', 'eu', 'us', 'stable'].map((name) => read(`live/${name}`));

  test('an unhealthy region puts every region back', async (run) => {
    await run(release('v1'));
    mkdirSync('outage');
    writeFileSync('outage/us', '');
    const saga = await run(release('v2'));
    expect(saga.undo).toEqual(['stage[2].deploy', 'stage[1].deploy', 'stage[0].deploy']);
    expect([saga.asked, live()]).toEqual([[], ['v1', 'v1', 'v1', 'v1']]);
  });

  test('nothing is promoted until someone approves', async (run) => {
    await run(release('v1'));
    const saga = await run({ ...release('v2'), decisions: { promote: 'wait' } });
    expect([saga.status, live()]).toEqual(['AWAITING_HUMAN', ['v2', 'v2', 'v2', 'v1']]);
  });
});

example('starter/hello.yaml', (test) => {
  test('each guest gets a card', async (run) => {
    const saga = await run({ shell: true });
    expect([saga.steps.send.stdout, read('cards/simulation-1.txt')]).toEqual(['sent 3 cards\n', 'Hello, Grace\n']);
  });

  test('a failure or a rejection takes the cards back', async (run) => {
    const failed = await run({ shell: true, input: { fail: true } });
    const rejected = await run({ shell: true, input: { review: true }, decisions: { review: 'reject' } });
    expect([failed.error.code, rejected.error.code, readdirSync('cards')]).toEqual(['STEP_FAILED', 'REJECTED', []]);
  });
});

example('fix-until-green/fix-until-green.yaml', (test) => {
  const git = (...args) => execFileSync('git', args, { encoding: 'utf8' });

  /** A repository with the example's project, and a model that mends one of its faults at a time. */
  function project(commit) {
    cpSync(join(EXAMPLES, 'fix-until-green/project'), process.cwd(), { recursive: true });
    git('init', '--quiet');
    const settings = { 'user.name': 'test', 'user.email': 'test@example.com', 'commit.gpgsign': 'false' };
    for (const setting of Object.entries(settings)) git('config', ...setting);
    git('add', '.');
    git('commit', '--quiet', '--message', 'Start');
    const edit = (from, to) => () => {
      writeFileSync('cart.mjs', read('cart.mjs').replace(from, to));
      return { output: { subject: 'Mend the cart' } };
    };
    const mend = [edit('line.price', 'line.price * line.quantity'), edit('(percent / 100)', '(1 - percent / 100)')];
    return { shell: true, input: { repo: process.cwd() }, outcomes: { mend }, decisions: { commit } };
  }

  test('it goes round until the suite is green, and commits the diff that was approved', async (run) => {
    const saga = await run(project('approve'));
    expect([saga.status, saga.loops.repair.iteration]).toEqual(['COMPLETED', 2]);
    expect(saga.asked[0].script).toContain('line.price * line.quantity');
    expect(git('log', '--format=%s')).toBe('Mend the cart\nStart\n');
  });

  test('a change that is rejected is stashed', async (run) => {
    const saga = await run(project('reject'));
    expect([saga.status, git('status', '--porcelain')]).toEqual(['COMPENSATED', '']);
    expect(git('stash', 'list')).toContain('fix-until-green simulation');
  });
});

test('every blueprint in examples/ has a test above', () => {
  const files = readdirSync(EXAMPLES, { recursive: true }).filter((path) => /\.ya?ml$/.test(path));
  const blueprints = files.filter((path) => parse(read(join(EXAMPLES, path)))?.steps);
  expect([...tested].sort()).toEqual(blueprints.sort());
});
