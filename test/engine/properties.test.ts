import * as fc from 'fast-check';
import { blueprints } from './blueprints';
import { Chaos } from './chaos';
import { planOf } from './driver';
import { same } from './world';

/** For a longer hunt: ENGINE_RUNS=20000 ENGINE_SEED=2 npm test -- test/engine/properties */
const settings = { numRuns: Number(process.env.ENGINE_RUNS ?? 150), seed: Number(process.env.ENGINE_SEED ?? 1) };
jest.setTimeout(settings.numRuns * 500);

// Unbiased, or most rolls would be 0, which is the roll for "all goes well".
const rolls = fc.noBias(fc.array(fc.nat(9999), { maxLength: 400, size: 'max' }));
const pageBytes = fc.constantFrom(1, 700, 2000);
const handOvers = fc.integer({ min: 1, max: 7 }).map((period) => (move) => move % period === 0);
const shapes = fc.noBias(blueprints);

test('whatever happens, each effect is undone once, in order and with its own data, and no gate is passed unapproved', async () => {
  const seen = new Set();
  await fc.assert(
    fc.property(shapes, rolls, pageBytes, handOvers, async (blueprint, rolls, pageBytes, handOverAt) => {
      const saga = new Chaos(blueprint, await planOf(blueprint.yaml), rolls, {
        pageBytes,
        handOverAt,
        slowPages: true,
      });
      saga.play().seen.forEach((each) => seen.add(each));
    }),
    settings,
  );
  const statuses = ['COMPLETED', 'COMPENSATED', 'FAILED', 'PAUSED', 'COMPENSATION_FAILED'];
  const signals = ['approve', 'reject', 'answer', 'revise', 'retry', 'resume', 'skip_undo'];
  const codes = ['CANCELLED', 'LOOP_EXHAUSTED', 'GATE_FAILED', 'APPROVAL_EXPIRED', 'STEP_TIMED_OUT', 'BUDGET_EXCEEDED'];
  expect([...seen]).toEqual(expect.arrayContaining([...statuses, ...signals, ...codes]));
});

test('sealing rows, and carrying the state over as JSON, change nothing at any point', async () => {
  let pagesRead = 0;
  const story = ({ world, notices, view }) => [world.log, notices, { ...view, revision: 0 }];
  await fc.assert(
    fc.property(shapes, rolls, pageBytes, handOvers, async (blueprint, rolls, pageBytes, handOverAt) => {
      const plan = await planOf(blueprint.yaml);
      const plain = new Chaos(blueprint, plan, rolls).play();
      const shaken = new Chaos(blueprint, plan, rolls, { pageBytes, handOverAt }).play();
      same(story(shaken), story(plain), 'the saga went differently');
      pagesRead += shaken.pagesRead;

      const { bytes, rows, phase } = shaken.saga.state;
      const settled = Object.values<any>(rows).reduce((sum, row) => sum + row.bytes, 0);
      expect([phase, bytes]).toMatchObject(['ended', { open: 0, conversations: 0, settled }]);
      if (!shaken.state.error) expect(bytes.results).toBe(0);
    }),
    settings,
  );
  expect(pagesRead).toBeGreaterThan(settings.numRuns);
});
