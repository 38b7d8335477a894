// Sagas of every shape, for the chaos run. The input says which step fails, and how slow and careless the steps are.
const input_schema = { type: 'object', properties: { ms: {}, fail: {}, careless: {} } };
const fromInput = (name) => ({ from: `$.input.${name}` });

const effect = (id, more = {}) => ({
  id,
  call: 'act',
  with: {
    key: { from: '$.step.idempotency_key' },
    ms: fromInput('ms'),
    careless: fromInput('careless'),
    fail: { cel: `input.fail == '${id}'${more.foreach ? ' && index == 3' : ''}` },
  },
  compensation: { call: 'undo', with: { key: { from: '$.arguments.key' }, ms: fromInput('ms') } },
  ...more,
});

const log = (kind, key) => `echo "${kind} $SAGA_ID $SAGA_ROW_ID ${key} 0" >> effects.log`;
const script = (id) => ({
  id,
  run: `test {{ .Input.fail }} != ${id}; sleep 0.2; ${log('act', '$SAGA_IDEMPOTENCY_KEY')}; sleep 0.2`,
  compensation: { run: log('undo', '${SAGA_IDEMPOTENCY_KEY%-undo}') },
});

const loop = (body) => ({
  id: 'loop',
  kind: 'loop',
  max_iterations: 3,
  until: { cel: 'loop.iteration == 3' },
  steps: body,
});
const read = { id: 'look', call: 'read' };
const items = [0, 1, 2, 3, 4, 5];

/** Each has the steps a, b and c. `effects` is how many stand when it completes. */
export const SHAPES = {
  sequence: { effects: 3, steps: [effect('a'), effect('b', { retry: { max_attempts: 2 } }), effect('c')] },
  loop: { effects: 7, steps: [loop([read, effect('a'), effect('b')]), effect('c')] },
  parallel: { effects: 8, steps: [effect('a'), effect('b', { foreach: items, parallel: 3 }), effect('c')] },
  graph: {
    effects: 9,
    steps: [
      effect('a'),
      effect('b', { needs: ['a'], foreach: items, parallel: 2 }),
      effect('d', { needs: ['a'] }),
      effect('c', { needs: ['b', 'd'] }),
    ],
  },
  gated: {
    effects: 8,
    steps: [effect('a'), effect('b', { foreach: items, parallel: 3, requires_approval: true }), effect('c')],
  },
  pausing: { effects: 7, on_failure: 'pause', steps: [loop([effect('a'), effect('b')]), effect('c', { hitl: true })] },
  fragile: { effects: 3, steps: [effect('a'), effect('b', { on_crash: 'fail' }), effect('c', { timeout_seconds: 1 })] },
  shell: { effects: 3, steps: [script('a'), script('b'), { id: 'rest', sleep_seconds: 1 }, script('c')] },
};

export const FILES = Object.fromEntries(
  Object.entries(SHAPES).map(([name, { steps, on_failure }]) => [`${name}.yaml`, { input_schema, on_failure, steps }]),
);
