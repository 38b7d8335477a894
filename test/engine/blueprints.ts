import * as fc from 'fast-check';

const sometimes = (percent) => fc.nat(99).map((roll) => roll >= 100 - percent);

const stepTraits = fc.record({
  action: fc.constantFrom('write', 'write', 'write', 'look', 'reason'),
  undo: sometimes(70),
  gated: sometimes(20),
  quorum: sometimes(25),
  expires: sometimes(25),
  retry: sometimes(25),
  crashFails: sometimes(15),
  conditional: sometimes(20),
  asks: sometimes(20),
  judged: sometimes(15),
  policy: sometimes(10),
  /** Picks among what the step could read. */
  reads: fc.array(fc.nat(50), { maxLength: 3 }),
});

const nodeTraits = fc.record({
  shape: fc.constantFrom('step', 'step', 'step', 'foreach', 'foreach', 'until', 'while', 'block'),
  self: sometimes(35),
  body: fc.array(stepTraits, { minLength: 1, maxLength: 3 }),
  size: fc.constantFrom(2, 3, 1, 4, 0),
  parallel: fc.integer({ min: 1, max: 3 }),
  gated: sometimes(15),
  conditional: sometimes(10),
  interval: sometimes(15),
  skips: sometimes(20),
  needs: fc.array(fc.nat(50), { maxLength: 2 }),
});

const sagaTraits = fc.record({
  nodes: fc.array(nodeTraits, { minLength: 1, maxLength: 5, size: 'max' }),
  graph: sometimes(35),
  width: fc.integer({ min: 1, max: 3 }),
  pause: sometimes(50),
  wall: sometimes(10),
});

/**
 * A blueprint, with what a test needs to know of it. Every step takes `saw`, the outputs that it reads, and every undo
 * takes its row's arguments and output. An output is `{token, verdict, flag}`, where `flag` drives the conditions.
 */
export const blueprints = sagaTraits.map(build);

/** With handlers alone, one at a time and with no timers, so that how long anything takes makes no difference. */
export const untimedBlueprints = sagaTraits.map((saga) =>
  build({
    ...saga,
    width: 1,
    wall: false,
    nodes: saga.nodes.map((node) => ({
      ...node,
      parallel: 1,
      interval: false,
      body: node.body.map((step) => ({ ...step, expires: false, action: step.action === 'look' ? 'look' : 'write' })),
    })),
    backoff: 0,
  }),
);

function build({ nodes: given, graph, width, pause, wall, backoff = 1 }) {
  const nodes = [];
  for (const [at, traits] of given.entries()) {
    const id = `n${at}`;
    const loop = traits.shape !== 'step';
    const self = !loop || (traits.self && traits.shape !== 'block');
    const earlier = [...nodes];
    const needs = graph ? [...new Set(at === 0 ? [] : traits.needs.map((pick) => earlier[pick % at]))] : earlier;
    const above = [...new Set(needs.flatMap((node: any) => [...node.above, node]))];
    const body = (self ? traits.body.slice(0, 1) : traits.body).map((step, index) => ({
      ...step,
      id: self ? id : `${id}s${index}`,
    }));
    const bound = traits.shape === 'foreach' ? traits.size : Math.max(1, traits.size);
    const parallel = traits.shape === 'foreach' ? traits.parallel : 1;
    const gated = traits.gated && !self;
    nodes.push({ ...traits, id, loop, self, needs, above, body, bound, parallel, gated });
  }
  for (const node of nodes) for (const step of node.body) step.sources = sourcesOf(node, step);

  const steps = nodes.map((node, at) => {
    const written = writeNode(node, backoff);
    if (graph) written.needs = node.needs.map(({ id }) => id);
    if (!graph && !node.loop && node.skips && at + 2 < nodes.length) {
      written.gates = [...(written.gates ?? []), { ...verdictIs('skip'), action: 'skip_to', skip_to: `n${at + 2}` }];
    }
    return written;
  });
  const yaml = JSON.stringify({
    on_failure: pause ? 'pause' : 'compensate',
    ...(graph && { max_parallel: width }),
    ...(wall && { budget: { max_wall_sec: 500 } }),
    steps,
  });
  return { yaml, nodes, width: graph ? width : 1, [fc.toStringMethod]: () => yaml };
}

/** What a step reads: the JSONPath, and what a reader in iteration `index` should find there among the current rows. */
function sourcesOf(node, step) {
  const ofStep = (id, expected) => ({ id, path: `$.steps.${id}.output.data.token`, expected });
  const token = (row) => row?.output?.token ?? null;
  const all = [];
  for (const source of node.above) {
    const { id, body, self } = source;
    if (!source.loop) all.push(ofStep(id, (rows) => token(rows.at(source, 0, body[0]))));
    if (source.shape === 'block') {
      all.push(...body.map((each) => ofStep(each.id, (rows) => token(rows.at(source, rows.count(source) - 1, each)))));
    }
    if (!source.loop) continue;
    const tail = self ? 'token' : `${body[0].id}.token`;
    const read = (field, pick) => ({
      path: `$.steps.${id}.output.data.${field}.${tail}`,
      expected: (rows) => token(rows.at(source, pick(rows.count(source)), body[0])),
    });
    all.push(
      read('last', (count) => count - 1),
      read('iterations[0]', () => 0),
    );
  }
  for (const [at, other] of node.body.entries()) {
    const before = at < node.body.indexOf(step);
    if (before || (node.loop && node.shape !== 'foreach')) {
      all.push(ofStep(other.id, (rows, index) => token(rows.at(node, before ? index : index - 1, other))));
    }
  }
  return all.length === 0 ? [] : step.reads.map((pick) => all[pick % all.length]);
}

const verdictIs = (equals) => ({ field: 'verdict', equals });

function writeNode(node, backoff) {
  const { id, shape, body, bound } = node;
  const steps = body.map((step) => writeStep(step, backoff));
  if (!node.loop) return steps[0];
  const flag = `${body.at(-1).id}.flag`;
  return {
    ...(node.self ? steps[0] : { id, steps, ...(node.gated && { requires_approval: true }) }),
    ...(!node.self && node.conditional && whenOf(node.above.find(({ loop }) => !loop)?.id)),
    ...(node.interval && node.parallel === 1 && { interval_seconds: 5 }),
    ...{
      foreach: { foreach: Array.from({ length: bound }, (_, item) => item), parallel: node.parallel },
      until: { until: [{ path: flag, equals: true }], max_iterations: bound },
      while: { while: [{ path: flag, equals: false }], max_iterations: bound },
      block: { kind: 'loop', until: { cel: `loop.iteration >= 2` }, max_iterations: bound },
    }[shape],
  };
}

const whenOf = (id) => ({ when: id ? [{ path: `${id}.flag`, equals: true }] : { cel: 'false' } });

function writeStep(step, backoff) {
  const { id, action, sources } = step;
  const gates = [
    ...(step.asks ? [{ ...verdictIs('ask'), action: 'needs_input' }] : []),
    ...(step.judged ? [{ ...verdictIs('fail'), action: 'fail' }] : []),
  ];
  const saw = Object.fromEntries(sources.map(({ path }, at) => [`saw${at}`, { from: path }]));
  const decider = sources.find((source) => source.id && source.id !== id)?.id;
  return {
    id,
    ...(action === 'reason' ? { prompt: 'Go', tools: ['read', 'ask_human'], hitl: step.quorum } : { call: action }),
    with: { ...saw, answer: '{{ .Answer }}' },
    ...(step.conditional && decider && whenOf(decider)),
    ...(step.gated && {
      requires_approval: true,
      approvers: ['dana', 'lee', 'role:ops'],
      prevent_self_approval: true,
      min_approvals: step.quorum ? 2 : 1,
      ...(step.expires && { approval_timeout_seconds: 100 }),
    }),
    ...(step.retry && { retry: { max_attempts: 2, backoff_sec: backoff } }),
    ...(step.crashFails && { on_crash: 'fail' }),
    ...(step.policy && action !== 'reason' && { policy: { cel: "arguments.answer != 'forbidden'" } }),
    ...(gates.length > 0 && { gates }),
    ...(step.undo && {
      compensation: {
        call: 'undo',
        with: { arguments: { from: '$.arguments' }, token: { from: `$.steps.${id}.output.data.token` } },
        retry: { max_attempts: 2, backoff_sec: backoff },
      },
    }),
  };
}

/** The node, iteration and step that a row's id stands for. */
export function placeOf({ nodes }, row) {
  const [, id, index = 0, stepId = id] = /^(\w+)(?:\[(\d+)\](?:\.(\w+))?)?$/.exec(row);
  const node = nodes.find((each) => each.id === id);
  return { node, index: Number(index), step: node.body.find((each) => each.id === stepId) };
}
