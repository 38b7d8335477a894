import { planOf, steps, stepsOf } from './support';

const DEFAULTS = { attempts: 1, backoffSeconds: 1, timeoutSeconds: 600, onCrash: 'retry' };

test('the least blueprint gets every default, and no other key', async () => {
  expect(await planOf(steps('id: pay, call: charge'))).toEqual({
    format: 1,
    name: 'blueprint',
    version: null,
    namespace: 'default',
    onFailure: 'compensate',
    nodes: [{ id: 'pay', body: [{ id: 'pay', action: { kind: 'handler', name: 'charge' }, ...DEFAULTS }] }],
  });
});

test('each spelling of an action becomes its kind', async () => {
  const { a, b, c, d, e } = await stepsOf(
    steps(
      'id: a, kind: commit, tools: {allow: [{name: charge}]}',
      'id: b, activity: Ship, timeout_sec: 5, retry: {max_attempts: 3, backoff_sec: 0.5}',
      'id: c, run: true, shell: sh, parse: json',
      'id: d, prompt: "Say hi"',
      'id: e, sleep_seconds: 90',
    ),
  );
  expect(a.action).toEqual({ kind: 'handler', name: 'charge' });
  expect(b).toMatchObject({ action: { kind: 'activity', name: 'Ship' }, onCrash: 'fail' });
  expect(b).toMatchObject({ timeoutSeconds: 5, attempts: 3, backoffSeconds: 0.5 });
  expect(c.action).toMatchObject({ kind: 'shell', shell: 'sh', parseJson: true, script: { template: 'true' } });
  expect(d.action).toEqual({
    kind: 'reason',
    prompt: { syntax: 'go', source: 'Say hi' },
    agent: { tools: [], maxTurns: 30 },
  });
  expect(e.action).toEqual({ kind: 'sleep', seconds: 90 });
});

test('every form of argument is kept, whatever its name', async () => {
  const { a } = await stepsOf(`
steps:
  - id: a
    call: f
    with:
      path: {from: $.input.x}
      sum: {cel: 1 + 1}
      list: {value: [1, "{{ kept }}"]}
      text: "to {{ .Input.x }}"
      plain: hello
      nothing: null
      constructor: 7
      __proto__: {value: {__proto__: 1}}
`);
  expect(JSON.stringify(a.with)).toBe(
    '{"path":{"from":"$.input.x"},"sum":{"cel":"1 + 1"},"list":{"value":[1,"{{ kept }}"]},' +
      '"text":{"template":"to {{ .Input.x }}"},"plain":{"value":"hello"},"nothing":{"value":null},' +
      '"constructor":{"value":7},"__proto__":{"value":{"__proto__":1}}}',
  );
});

test('env and workdir pass from the blueprint to the loop, the step and its undo, the nearest winning', async () => {
  const { a } = await stepsOf(`
env: {A: top, B: top, PORT: 8080, EMPTY: ""}
workdir: top
steps:
  - id: each
    foreach: [1]
    env: {B: loop, C: loop}
    workdir: "dir-{{ .Item }}"
    task_queue: far
    timeout_seconds: 9
    steps:
      - id: a
        run: "true"
        env: {C: "Bearer \${TOKEN} {{ .Item }} $\${HOME}"}
        compensation: {run: "true", env: {A: undo}}
`);
  const env = {
    A: ['top'],
    B: ['loop'],
    C: ['Bearer ', { env: 'TOKEN' }, ' {{ .Item }} ', '${HOME}'],
    PORT: ['8080'],
    EMPTY: [],
  };
  expect(a).toMatchObject({ env, workdir: 'dir-{{ .Item }}', taskQueue: 'far', timeoutSeconds: 9 });
  expect(a.undo).toMatchObject({ env: { ...env, A: ['undo'] }, workdir: 'dir-{{ .Item }}', taskQueue: 'far' });
  expect(a.undo).toMatchObject({ timeoutSeconds: 600, attempts: 5 });
});

test("an undo of another kind does not go to its step's queue", async () => {
  const { a } = await stepsOf(steps('id: a, activity: Book, task_queue: java, compensation: {call: unbook}'));
  expect(a.undo.taskQueue).toBeUndefined();
});

describe('loops', () => {
  test('a step that repeats itself gives `when` to the loop, and keeps the rest', async () => {
    const { nodes } = await planOf(
      steps(
        'id: ship, foreach: [eu, us], parallel: 0, when: {cel: input.go}, requires_approval: true, call: ship, retry: {max_attempts: 2}',
      ),
    );
    expect(nodes[0].loop).toEqual({
      mode: 'foreach',
      items: { list: ['eu', 'us'] },
      parallel: 1,
      maxIterations: 999,
      ids: 'self',
      when: { cel: 'input.go' },
    });
    expect(nodes[0].body).toEqual([
      {
        id: 'ship',
        action: { kind: 'handler', name: 'ship' },
        ...DEFAULTS,
        attempts: 2,
        approval: { minApprovals: 1 },
      },
    ]);
  });

  test('a loop with a body keeps its own approval, gates and interval', async () => {
    const { nodes } = await planOf(`
steps:
  - id: poll
    while: [{path: look.busy, exists: true}]
    max_iterations: 3
    interval_seconds: 30
    requires_approval: true
    approvers: [lee]
    gates: [{field: count, equals: 1, action: skip_to, skip_to: end, message: "only {{ .Output.count }}"}]
    steps: [{id: look, call: look}]
  - {id: report, call: f}
  - {id: end, call: f}
`);
    expect(nodes[0].loop).toEqual({
      mode: 'while',
      condition: { guards: [{ path: 'look.busy', exists: true }] },
      maxIterations: 3,
      ids: 'local',
      intervalSeconds: 30,
      approval: { approvers: ['lee'], minApprovals: 1 },
      gates: [{ field: 'count', equals: 1, action: 'skip_to', node: 2, message: 'only {{ .Output.count }}' }],
      reads: { steps: [{ node: 0, step: 0 }] },
    });
    expect(nodes[0].body[0].approval).toBeUndefined();
  });

  test('a `kind: loop` block exports its ids, and sibling local loops may repeat theirs', async () => {
    const { nodes } = await planOf(
      steps(
        'id: one, kind: loop, max_iterations: 1, until: {cel: true}, steps: [{id: x, call: f}]',
        'id: two, foreach: [1], steps: [{id: y, call: f, with: {v: {from: $.steps.x.facts.v}}}]',
        'id: three, foreach: [1], steps: [{id: y, call: f}]',
      ),
    );
    expect(nodes.map(({ loop }) => loop.ids)).toEqual(['exported', 'local', 'local']);
    expect(nodes[1].body[0].reads).toEqual({ steps: [{ node: 0, step: 0 }] });
  });

  test('a non-zero exit is a result only where the loop routes on it, or the step says so', async () => {
    const all = await stepsOf(`
steps:
  - {id: before, run: "true"}
  - id: loop
    until: [{path: byCondition.ok, equals: true}, {path: before.ok, equals: true}]
    max_iterations: 2
    steps:
      - {id: byWhen, run: "true"}
      - {id: byScript, run: "true", when: {cel: steps.byWhen.facts.ok}}
      - {id: byCondition, run: "echo {{ .Steps.byScript.ok }}"}
      - {id: declared, run: "true", continue-on-error: true}
  - {id: itself, run: "true", until: [{path: itself.ok, equals: true}], max_iterations: 2}
`);
    const tolerant = Object.keys(all).filter((id) => all[id].toleratesExit);
    expect(tolerant).toEqual(['byWhen', 'byCondition', 'declared', 'itself']);
  });
});

test('needs and consumes become indexes, and make the blueprint a graph', async () => {
  const plan = await planOf(
    steps(
      'id: last, call: f, needs: first, consumes: [built], with: {x: {from: $.steps.first.facts.x}}',
      'id: first, call: f',
      'id: build, call: f, needs: [first], produces: [built]',
    ),
  );
  expect(plan.maxParallel).toBe(4);
  expect(plan.nodes.map(({ needs }) => needs)).toEqual([[1, 2], undefined, [1]]);
});

test('`hitl` is an approval on a commit and a review on a reason step, and approver keys reach every gate', async () => {
  const people = 'approvers: [" Lee ", "role: ops"], prevent_self_approval: true, approval_timeout_seconds: 60';
  const { commit, reason, asks, anyone } = await stepsOf(
    steps(
      'id: commit, call: f, hitl: true',
      `id: reason, prompt: p, hitl: true, requires_approval: true, hitl_max_retries: 0, min_approvals: 3, ${people}`,
      `id: asks, prompt: p, ask_human: true, min_approvals: 2, ${people}`,
      'id: anyone, prompt: "{{ .Answer }}", gates: [{field: ok, equals: false, action: needs_input}]',
    ),
  );
  const rules = { approvers: ['Lee', 'role:ops'], preventSelfApproval: true, timeoutSeconds: 60 };
  expect([commit.approval, commit.review]).toEqual([{ minApprovals: 1 }, undefined]);
  expect(reason.approval).toEqual({ ...rules, minApprovals: 3 });
  expect(reason.review).toEqual({ ...rules, minApprovals: 3, revisions: 0 });
  expect([asks.approval, asks.answerers]).toEqual([undefined, { ...rules, minApprovals: 2 }]);
  expect(asks.action.agent.tools).toEqual(['ask_human']);
  expect([anyone.answerers, anyone.action.prompt.readsAnswer]).toEqual([undefined, true]);
});

test('a budget takes its aliases, and more turns than the default raise it', async () => {
  const plan = await planOf(`
budget: {max_cost_usd: 2.5, max_wall_sec: 60}
steps:
  - {id: a, prompt: p, budget: {max_turns: 60, max_step_tokens: 900, max_tool_calls: 0}}
  - {id: b, prompt: p, max_turns: 5, max_step_tokens: 10, guardrails: [{deny: bash, args_contain: [rm], reason: no}]}
`);
  const [a, b] = plan.nodes.map(({ body }) => body[0]);
  expect(plan.budget).toEqual({ costUsd: 2.5, wallSeconds: 60 });
  expect([a.budget, a.action.agent.maxTurns]).toEqual([{ turns: 60, tokens: 900, toolCalls: 0 }, 60]);
  expect([b.budget, b.action.agent.maxTurns]).toEqual([{ tokens: 10 }, 5]);
  expect(b.action.agent.guardrails).toEqual([{ deny: 'bash', argsContain: ['rm'], reason: 'no' }]);
});
