import { marksOf, planOf, refuses, steps } from './support';

const A = 'id: a, call: f';
const UNTIL = 'until: {cel: true}, max_iterations: 2';
const inBody = (keys) => steps(`id: l, foreach: [1], steps: [{${A}, ${keys}}]`, 'id: z, call: f');
const gate = (rest) => `gates: [{field: ok, equals: true, ${rest}}]`;

test('one run reports the faults of every step, and none that only follow from another', async () => {
  expect(
    await marksOf(`
nmae: order
steps:
  - id: reserve
    call: [not, text]
    retry: {max_attempts: 0}
    with: {sku: "{{ .Steps.nowhere.x }}"}
  - just text
  - id: charge
    run: "true"
    output_schema: {type: strng}
    when: [{path: reserve.ok, equals: true}, {path: chrage.ok, equals: true}]
`),
  ).toEqual([
    'UNKNOWN_KEY nmae',
    'BAD_VALUE call',
    'BAD_VALUE 0',
    'UNKNOWN_STEP nowhere',
    'BAD_VALUE just text',
    'BAD_SCHEMA strng',
    'UNKNOWN_STEP chrage',
  ]);
});

describe('keys and values', () => {
  refuses([
    ['an empty file', '# nothing\n', 'NO_BLUEPRINT', 'empty'],
    ['no steps', 'name: x', 'MISSING_KEY name', '"steps"'],
    ['an empty list of steps', 'steps: []', 'BAD_VALUE steps', 'at least one'],
    ['a misspelt key', steps(`${A}, requires_aproval: true`), 'UNKNOWN_KEY requires_aproval', '"requires_approval"?'],
    ['a misspelt action', steps('id: a, promt: hi'), 'UNKNOWN_KEY promt', '"prompt"?'],
    [
      'a misspelt bound',
      steps(`${A}, until: {cel: true}, max_iteration: 2`),
      'UNKNOWN_KEY max_iteration',
      'max_iterations',
    ],
    ["another tool's key", steps(`${A}, depends_on: [b]`), 'UNKNOWN_KEY depends_on', '"needs"?'],
    ['a key that objects inherit', steps(`${A}, constructor: 1`), 'UNKNOWN_KEY constructor', 'not supported'],
    ['a misspelt choice', `on_failure: puase\n${steps(A)}`, 'BAD_VALUE puase', 'Did you mean "pause"?'],
    ['"yes" for true', steps(`${A}, requires_approval: yes, approvers: [a]`), 'BAD_VALUE yes', 'true or false'],
    ['a key with no value', 'steps:\n  - id: a\n    call: f\n    when:\n', 'BAD_VALUE when', 'it is empty'],
    ['a bare condition', steps(`${A}, when: input.go`), 'BAD_VALUE input.go', '{cel: EXPR}'],
    ['a time-out with a unit', steps(`${A}, timeout_seconds: 5m`), 'BAD_VALUE 5m', 'a number above 0 up to 2000000'],
    ['a trigger', `on: {push: {}}\n${steps(A)}`, 'BAD_VALUE push', 'workflow_dispatch'],
    ['a step with no id', steps('call: f'), 'MISSING_KEY call', '"id"'],
    ['an id with a dot', steps('id: a.b, call: f'), 'BAD_ID a.b', 'letters'],
    ['a reserved id', steps('id: input, call: f'), 'BAD_ID input', 'another id'],
    ['an id used twice', steps(A, A), 'DUPLICATE_ID a', 'Rename'],
    ['a step with no action', steps('id: a'), 'MISSING_KEY id', 'action'],
    ['two actions', steps(`${A}, run: "true"`), 'CONFLICTING_KEYS run', 'one thing'],
    ['a kind that disagrees', steps(`${A}, kind: reason`), 'CONFLICTING_KEYS reason', '"prompt"'],
    ['tools with no prompt', steps('id: a, tools: [read]'), 'MISSING_KEY tools', '"prompt"'],
    ['a commit with two tools', steps('id: a, tools: {allow: [x, y]}'), 'MISSING_KEY tools', 'exactly one'],
    ['a shell key on a handler', steps(`${A}, continue-on-error: true`), 'MISPLACED_KEY continue-on-error', '"run"'],
    ['a model key on a script', steps('id: a, run: ls, model: x/y'), 'MISPLACED_KEY model', '"prompt"'],
    [
      'an undo on a sleep',
      steps('id: a, sleep_seconds: 1, compensation: {call: f}'),
      'MISPLACED_KEY compensation',
      'waits',
    ],
    [
      'both names of a key',
      steps(`${A}, timeout_seconds: 1, timeout_sec: 2`),
      'CONFLICTING_KEYS timeout_sec',
      'Keep one',
    ],
    ['a bare list as an argument', steps(`${A}, with: {x: [1]}`), 'BAD_VALUE x', '{value: ...}'],
    ['a bare map as an argument', steps(`${A}, with: {x: {a: 1, b: 2}}`), 'BAD_VALUE x', '{value: ...}'],
    ['an argument from two places', steps(`${A}, with: {x: {value: 1, cel: "2"}}`), 'CONFLICTING_KEYS cel', 'Keep one'],
    [
      'a number that would be rounded',
      steps(`${A}, with: {x: 9007199254740993}`),
      'BAD_VALUE 9007199254740993',
      'Quote',
    ],
    ['a number that would lose its zero', steps(`${A}, foreach: [{zip: 01234}]`), 'BAD_VALUE 01234', 'Quote'],
    ['a number that JSON lacks', steps(`${A}, with: {x: .inf}`), 'BAD_VALUE .inf', 'Quote'],
    ['a guard with no test', steps(`${A}, when: [{path: input.go}]`), 'MISSING_KEY path', '"equals" or "exists"'],
    ['a default in env', steps(`${A}, env: {A: "x \${B:-c}"}`), 'BAD_VALUE ${B:-c}', 'no default'],
    ['a variable that no shell can name', steps(`${A}, env: {A-B: c}`), 'BAD_VALUE A-B', 'variable'],
    [
      'tools for a simple call',
      steps('id: a, prompt: p, agent-adapter: simple, tools: [x]'),
      'CONFLICTING_KEYS simple',
      'no tools',
    ],
    [
      'facts from a tool that the step lacks',
      steps('id: a, prompt: p, tools: [search], facts: [{tool: serach, into: x, fields: {}}]'),
      'BAD_VALUE serach',
      '"search"?',
    ],
  ]);

  test('ids may be in any script', async () => {
    const plan = await planOf(
      steps('id: 確認-1, call: f', 'id: prüfen, call: f, when: [{path: 確認-1.ok, exists: true}]'),
    );
    expect(plan.nodes.map(({ id }) => id)).toEqual(['確認-1', 'prüfen']);
  });
});

describe('loops', () => {
  const INPUT = 'input_schema: {properties: {name: {type: string}, loose: {}}}\n';
  const many = (count) => Array.from({ length: count }, (_, index) => `{id: s${index}, call: f}`).join(',');
  refuses([
    ['until with no bound', steps(`${A}, until: {cel: true}`), 'UNBOUNDED_LOOP until', 'max_iterations'],
    ['a bound of 0', steps(`${A}, until: {cel: true}, max_iterations: 0`), 'BAD_VALUE 0', 'from 1 up to 999'],
    ['a bound of 1000', steps(`${A}, while: {cel: true}, max_iterations: 1000`), 'BAD_VALUE 1000', '999'],
    ['two ways to repeat', steps(`${A}, ${UNTIL}, foreach: [1]`), 'CONFLICTING_KEYS foreach', 'one way'],
    ['a body that does not repeat', steps(`id: l, steps: [{${A}}]`), 'MISSING_KEY id', '"until", "while" or "foreach"'],
    ['a bound on no loop', steps(`${A}, max_iterations: 3`), 'MISPLACED_KEY max_iterations', 'only on a loop'],
    ['parallel on until', steps(`${A}, ${UNTIL}, parallel: 2`), 'MISPLACED_KEY parallel', 'only to a foreach'],
    [
      'an interval between parallel items',
      steps(`${A}, foreach: [1], parallel: 2, interval_seconds: 1`),
      'CONFLICTING_KEYS interval_seconds',
      'parallel',
    ],
    ['a loop in a loop', inBody('foreach: [2]'), 'NESTED_LOOP foreach', 'two steps'],
    ['needs in a body', inBody('needs: [z]'), 'MISPLACED_KEY needs', 'runs in order'],
    ['skip_to in a body', inBody(gate('action: skip_to, skip_to: z')), 'BAD_SKIP skip_to', 'inside a loop'],
    [
      'a sleep in a loop',
      steps('id: a, sleep_seconds: 1, foreach: [1]'),
      'MISPLACED_KEY sleep_seconds',
      'interval_seconds',
    ],
    [
      'an undo on a block',
      steps(`id: l, ${UNTIL}, compensation: {call: f}, steps: [{${A}}]`),
      'MISPLACED_KEY compensation',
      'body',
    ],
    [
      'a question from a block',
      steps(`id: l, ${UNTIL}, gates: [{field: count, equals: 1, action: needs_input}], steps: [{${A}}]`),
      'BAD_VALUE needs_input',
      'body',
    ],
    ['a body id that shadows a later step', steps(`id: l, ${UNTIL}, steps: [{${A}}]`, A), 'DUPLICATE_ID a', 'Rename'],
    [
      'an exported id in a sibling loop',
      steps(`id: k, kind: loop, ${UNTIL}, steps: [{${A}}]`, `id: l, ${UNTIL}, steps: [{${A}}]`),
      'DUPLICATE_ID a',
      'Rename',
    ],
    [
      'guards that read nothing of the loop',
      steps(A, 'id: b, call: f, while: [{path: a.x, exists: true}, {path: input.x, exists: true}], max_iterations: 2'),
      'CONSTANT_GUARD while',
      'the loop produces',
    ],
    ['a template as the list', steps(`${A}, foreach: "{{ .Input.x }}"`), 'BAD_FOREACH "{{ .Input.x }}"', 'plain path'],
    ['an input that is no array', INPUT + steps(`${A}, foreach: input.name`), 'BAD_FOREACH input.name', 'is text'],
    [
      'an input of no declared type',
      INPUT + steps(`${A}, foreach: input.loose`),
      'BAD_FOREACH input.loose',
      'type: array',
    ],
    ['an input that is not declared', INPUT + steps(`${A}, foreach: input.files`), 'UNKNOWN_FIELD files', 'no field'],
    ['a field that is no array', steps('id: s, run: ls', `${A}, foreach: s.stdout`), 'BAD_FOREACH s.stdout', 'is text'],
    [
      'a list over its bound',
      steps(`${A}, foreach: [1, 2, 3], max_iterations: 2`),
      'LIMIT_EXCEEDED foreach',
      '3 items',
    ],
    ['a list of 1000', steps(`${A}, foreach: [${Array(1000).fill(1)}]`), 'LIMIT_EXCEEDED foreach', '999'],
    [
      'a body of 100',
      steps(`id: l, until: [{path: s1.ok, exists: true}], max_iterations: 1, steps: [${many(100)}]`),
      'LIMIT_EXCEEDED steps',
      '99',
    ],
    ['1000 steps', `steps: [${many(1000)}]`, 'LIMIT_EXCEEDED steps', '999'],
  ]);

  test('a list may come from an undescribed input or step, an optional array, or an earlier loop', async () => {
    const optional = '{properties: {x: {anyOf: [{type: array}, {type: "null"}]}}}';
    const { nodes } = await planOf(
      steps(
        `id: typed, call: f, output_schema: ${optional}`,
        'id: a, foreach: input.x, call: f',
        'id: b, foreach: typed.x, call: f',
        'id: c, foreach: b.iterations, call: f',
        'id: d, foreach: c.last.x, call: f',
      ),
    );
    expect(nodes[3].loop.reads).toEqual({ steps: [{ node: 2, last: false, iterations: true }] });
  });
});

describe('order', () => {
  refuses([
    ['a need that is no step', steps('id: build, call: f', `${A}, needs: [biuld]`), 'UNKNOWN_STEP biuld', '"build"?'],
    [
      'a need inside a loop',
      steps(`id: l, foreach: [1], steps: [{${A}}]`, 'id: b, call: f, needs: a'),
      'UNKNOWN_STEP a',
      'inside "l"',
    ],
    ['what nothing produces', steps(`${A}, consumes: [image]`), 'NO_PRODUCER image', '"produces"'],
    [
      'a cycle',
      steps(`${A}, needs: b`, 'id: b, call: f, needs: c', 'id: c, call: f, needs: a'),
      'NEEDS_CYCLE a',
      'a → b → c → a',
    ],
    ['a step that needs itself', steps(`${A}, needs: a`), 'NEEDS_CYCLE a', 'a → a'],
    ['a skip backward', steps(A, `id: b, call: f, ${gate('action: skip_to, skip_to: a')}`), 'BAD_SKIP a', 'forward'],
    ['a skip to nowhere', steps(`${A}, ${gate('action: skip_to')}`), 'MISSING_KEY field', '"skip_to"'],
    [
      'a skip in a graph',
      steps(`${A}, ${gate('action: skip_to, skip_to: b')}`, 'id: b, call: f, needs: a'),
      'BAD_SKIP skip_to',
      'graph',
    ],
  ]);

  test('max_parallel outside a graph gets a warning', async () => {
    expect(await marksOf(`max_parallel: 3\n${steps(A)}`)).toEqual(['NO_EFFECT max_parallel']);
  });
});

describe('people', () => {
  refuses([
    ['approvers with no gate', steps(`${A}, approvers: [lee]`), 'MISPLACED_KEY approvers', 'requires_approval'],
    ['an empty list of approvers', steps(`${A}, hitl: true, approvers: []`), 'BAD_VALUE approvers', 'at least one'],
    [
      'more approvals than people',
      steps(`${A}, hitl: true, approvers: [Lee, " lee"], min_approvals: 2`),
      'BAD_VALUE 2',
      'names only 1',
    ],
    [
      'revisions with no review',
      steps('id: a, prompt: p, hitl_max_retries: 2'),
      'MISPLACED_KEY hitl_max_retries',
      'hitl',
    ],
    [
      'a question in an undo',
      steps(`${A}, compensation: {prompt: p, tools: [ask_human]}`),
      'BAD_VALUE tools',
      'person',
    ],
  ]);
});
