import { load, marksOf, planOf, refuses, steps, stepsOf } from './support';

const say = (template) => `call: f, with: {x: "${template}"}`;
const cel = (source) => `call: f, with: {x: {cel: "${source}"}}`;
const SHELL = 'id: sh, run: "true"';
const typed = (schema) => `id: a, call: f, output_schema: ${schema}`;

describe('reads', () => {
  test('every expression of a step and of its undo adds to what it reads', async () => {
    const sources = [...'abcdefghij'].map((id) => `  - {id: ${id}, call: f}`).join('\n');
    const { all, prompt } = await stepsOf(`
steps:
${sources}
  - id: all
    when: [{path: a.x, exists: true}]
    with: {b: {from: $.steps.b.facts.x}}
    run: echo {{ .Steps.c.x }}
    env: {D: "{{ .Steps.d.x }}"}
    workdir: "{{ .Steps.e.x }}"
    policy: {cel: steps.f.facts.x}
    gates: [{field: ok, equals: false, action: fail, message: "{{ .Steps.g.x }} {{ .Steps.all.ok }}"}]
    compensation: {call: f, with: {h: {cel: steps.h.facts.x}, own: {from: $.steps.all.output.data.ok}}}
  - {id: prompt, prompt: "{{ .Steps.i.x }}"}
`);
    expect(all.reads.steps.map(({ node }) => node).sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
    expect(prompt.reads).toEqual({ steps: [{ node: 8, step: 0 }] });
  });

  test("only those of an aggregate's large fields that are read are listed", async () => {
    const { count, last, both, whole, state } = await stepsOf(
      steps(
        'id: each, foreach: [1], call: f',
        `id: count, ${say('{{ .Steps.each.count }}')}`,
        `id: last, ${cel('steps.each.facts.last')}`,
        `id: both, ${say('{{ .Steps.each.iterations }} {{ .Steps.each.last }} {{ .Steps.each.count }}')}`,
        `id: whole, ${say('{{ json .Steps.each }}')}`,
        `id: state, ${cel('loops.each.status')}`,
      ),
    );
    expect(count.reads.steps).toEqual([{ node: 0, last: false, iterations: false }]);
    expect(last.reads.steps).toEqual([{ node: 0, last: true, iterations: false }]);
    expect(both.reads.steps).toEqual([{ node: 0, last: true, iterations: true }]);
    expect(whole.reads).toEqual(both.reads);
    expect(state.reads).toEqual({ loops: [0] });
  });

  test('a computed name reads every step that is visible, and no other', async () => {
    const { any } = await stepsOf(
      steps(
        'id: a, call: f',
        'id: local, foreach: [1], steps: [{id: hidden, call: f}]',
        `id: each, foreach: [1], steps: [{id: first, call: f}, {id: any, ${cel('steps[input.name]')}}, {id: later, call: f}]`,
        'id: after, call: f',
      ),
    );
    expect(any.reads.steps).toEqual([
      { node: 0, step: 0 },
      { node: 1, last: true, iterations: true },
      { node: 2, step: 0 },
    ]);
  });

  test('an until pass reads the previous one: a later body step, or the repeating step itself', async () => {
    const until = 'until: {cel: "loop.iteration > 1"}, max_iterations: 3';
    const { fix, poll } = await stepsOf(
      steps(
        `id: mend, ${until}, steps: [{id: fix, ${say('{{ .Steps.check.x }}')}}, {id: check, call: f}]`,
        `id: poll, ${until}, ${say('{{ .Steps.poll.cursor }}')}`,
      ),
    );
    expect(fix.reads.steps).toEqual([{ node: 0, step: 1 }]);
    expect(poll.reads.steps).toEqual([{ node: 1, step: 0 }]);
  });
});

describe('a step that cannot be read', () => {
  refuses([
    [
      'a misspelt id',
      steps('id: check, call: f', `id: b, ${cel('steps.chekc.facts')}`),
      'UNKNOWN_STEP chekc',
      '"check"?',
    ],
    ['an id that objects inherit', steps(`id: b, ${say('{{ .Steps.toString }}')}`), 'UNKNOWN_STEP toString', 'No step'],
    ['a later step', steps(`id: a, ${say('{{ .Steps.b.x }}')}`, 'id: b, call: f'), 'NOT_RUN_YET b', 'runs after'],
    ['the step itself', steps(`id: a, ${say('{{ .Steps.a.x }}')}`), 'NOT_RUN_YET a', 'is this step'],
    [
      'a later step from an undo',
      steps(`id: a, call: f, compensation: {${say('{{ .Steps.b.x }}')}}`, 'id: b, call: f'),
      'NOT_RUN_YET b',
      'runs after',
    ],
    [
      'a step that is no ancestor in a graph',
      steps('id: a, call: f', `id: b, needs: [], ${say('{{ .Steps.a.x }}')}`),
      'NOT_RUN_YET a',
      'Add "a" to the "needs" of "b"',
    ],
    [
      'a later body step in a foreach',
      steps(`id: l, foreach: [1], steps: [{id: a, ${say('{{ .Steps.b.x }}')}}, {id: b, call: f}]`),
      'NOT_RUN_YET b',
      'one item cannot see another',
    ],
    [
      'a local id from outside its loop',
      steps('id: l, foreach: [1], steps: [{id: a, call: f}]', `id: b, ${say('{{ .Steps.a.x }}')}`),
      'UNKNOWN_STEP a',
      '"l.last.a"',
    ],
    [
      'a loop from inside itself',
      steps(`id: l, foreach: [1], steps: [{id: a, ${say('{{ .Steps.l.count }}')}}]`),
      'NOT_RUN_YET l',
      'until it ends',
    ],
    [
      "a body step in the loop's own `when`",
      steps('id: l, foreach: [1], when: [{path: a.x, exists: true}], steps: [{id: a, call: f}]'),
      'NOT_RUN_YET a',
      'before the loop',
    ],
    ['a step as a loop', steps('id: a, call: f', `id: b, ${cel('loops.a.status')}`), 'UNKNOWN_STEP a', 'No loop'],
  ]);
});

describe('a part of the scope that is not there', () => {
  refuses([
    ['.Item outside a loop', steps(`id: a, ${say('{{ .Item }}')}`), 'OUT_OF_SCOPE .Item', 'foreach'],
    [
      'the item in an until loop',
      steps(`id: a, until: {cel: true}, max_iterations: 1, ${cel('item')}`),
      'OUT_OF_SCOPE item',
      'foreach',
    ],
    [
      "the item in a loop's own `when`",
      steps('id: a, foreach: [1], when: {cel: item > 1}, call: f'),
      'OUT_OF_SCOPE item',
      'put "when" on a step in "steps"',
    ],
    ['the index outside a loop', steps(`id: a, ${cel('index')}`), 'OUT_OF_SCOPE index', 'only in a loop'],
    ['the output before the step', steps(`id: a, ${cel('output')}`), 'OUT_OF_SCOPE output', 'undo'],
    ['the arguments in `with`', steps(`id: a, ${cel('arguments')}`), 'OUT_OF_SCOPE arguments', 'policy'],
    ['the phase outside a policy', steps(`id: a, ${cel('phase')}`), 'OUT_OF_SCOPE phase', 'policy'],
    ['_compensation outside an undo', steps(`id: a, ${cel('_compensation')}`), 'OUT_OF_SCOPE _compensation', 'undo'],
  ]);
});

describe('a field outside a known shape', () => {
  const reading = (first, template) => steps(first, `id: reader, ${say(`{{ .Steps.${template} }}`)}`);
  const NESTED = '{$defs: {u: {properties: {name: {}}}}, properties: {users: {items: {$ref: "#/$defs/u"}}}}';

  refuses([
    ['of a script', reading(SHELL, 'sh.stdot'), 'UNKNOWN_FIELD stdot', 'Did you mean "stdout"?'],
    ['of text', reading(SHELL, 'sh.stdout.id'), 'UNKNOWN_FIELD id', 'is text'],
    ['of a schema', reading(typed('{properties: {id: {}}}'), 'a.total'), 'UNKNOWN_FIELD total', 'It has "id"'],
    [
      'behind a $ref in a list',
      steps(typed(NESTED), 'id: b, call: f, when: [{path: a.users.0.nmae, exists: true}]'),
      'UNKNOWN_FIELD nmae',
      '"name"?',
    ],
    [
      'of an item',
      steps(
        typed('{properties: {users: {type: array, items: {properties: {name: {}}}}}}'),
        `id: b, foreach: a.users, ${say('{{ .Item.nmae }}')}`,
      ),
      'UNKNOWN_FIELD nmae',
      '"name"?',
    ],
    ['of an aggregate', reading(`${SHELL}, foreach: [1]`, 'sh.ok'), 'UNKNOWN_FIELD ok', '"count" and "last"'],
    [
      "of a body's last pass",
      reading(`id: l, foreach: [1], steps: [{${SHELL}}]`, 'l.last.sh.okay'),
      'UNKNOWN_FIELD okay',
      '"ok"',
    ],
    [
      'of a simple reason step',
      reading('id: a, prompt: p, agent-adapter: simple', 'a.text'),
      'UNKNOWN_FIELD text',
      'summary',
    ],
    [
      'of declared facts',
      steps('id: a, call: f, facts: {total: $.sum}', `id: b, ${cel('steps.a.facts.sum')}`),
      'UNKNOWN_FIELD sum',
      '"total"',
    ],
    [
      'of the input',
      `input_schema: {properties: {region: {}}}\n${steps(`id: a, ${cel('input.regoin')}`)}`,
      'UNKNOWN_FIELD regoin',
      '"region"?',
    ],
    [
      'of the arguments, in a policy',
      steps('id: a, call: f, with: {amount: 1}, policy: {cel: arguments.amout < 5}'),
      'UNKNOWN_FIELD amout',
      '"amount"?',
    ],
    ['of the saga', steps('id: a, call: f, with: {x: {from: $.saga.name}}'), 'UNKNOWN_FIELD name', '"trace_id"'],
    [
      'in a gate',
      steps(`${SHELL}, gates: [{field: exitcode, equals: 1, action: fail}]`),
      'UNKNOWN_FIELD exitcode',
      'exitCode',
    ],
    ['in facts', steps(`${SHELL}, facts: {text: $.out}`), 'UNKNOWN_FIELD out', '"stdout"'],
    [
      'of parsed JSON that a schema describes',
      reading(`${SHELL}, parse: json, output_schema: {properties: {id: {}}}`, 'sh.total'),
      'UNKNOWN_FIELD total',
      '"id", "ok"',
    ],
  ]);

  test.each([
    'id: a, call: f',
    'id: a, run: "true", parse: json',
    typed('{type: object}'),
    typed('{properties: {id: {}}, additionalProperties: true}'),
    typed('{properties: {id: {}}, additionalProperties: {type: object}}'),
    typed('{properties: {id: {}}, patternProperties: {"^x": {}}}'),
    typed('{properties: {id: {}}, anyOf: [{}]}'),
    typed('{properties: {id: {}}, required: [extra]}'),
  ])('any field may be read of {%s}', async (first) => {
    expect((await planOf(reading(first, 'a.extra.deep'))).nodes).toHaveLength(2);
  });

  test('a guard that compares with another type loads, with a warning', async () => {
    const text = steps(SHELL, 'id: b, call: f, when: [{path: sh.ok, equals: "true"}, {path: sh.exitCode, equals: 0}]');
    expect(await marksOf(text)).toEqual(['NEVER_EQUAL "true"']);
    expect(await load(text)).toMatchObject({ plan: { name: 'blueprint' }, problems: [{ severity: 'warning' }] });
  });
});

test('a foreach needs its list declared wherever a schema speaks for it, and nowhere else', async () => {
  const over = (keys) => marksOf(steps(`id: list, call: f${keys}`, 'id: each, foreach: list.items, call: f'));
  expect(await over(', output_schema: {type: object}')).toEqual(['BAD_FOREACH list.items']);
  expect(await over(', output_schema: {properties: {items: {type: array}}}')).toEqual([]);
  expect(await over('')).toEqual([]);
});

test('a fault of CEL is marked inside its scalar', async () => {
  expect(await marksOf(steps('id: a, call: f, when: {cel: "input.a > 1 && inptu.b"}'))).toEqual(['BAD_CEL inptu']);
});
