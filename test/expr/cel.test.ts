import { analyseCel, describeCheck, resolveValue, testCondition } from '../../src/expr';
import { numbers, readsOf, scopeWith } from './fixture';

const input = JSON.parse(`{
  "n": 3, "price": 2.5, "name": "Ada", "none": null, "mixed": [1, 2.5, "x"], "words": ["a", "b"], "big": 20200219,
  "ab": {"a": 1, "b": "x"}, "ba": {"b": "x", "a": 1}, "odd": {"constructor": "c", "__proto__": {"x": 1}},
  "at": "2030-01-31T09:00:00.123456789Z"
}`);
const cel = (source, given = input, more = {}) => resolveValue({ cel: source }, scopeWith(given, more));

describe('CEL gives the right answer', () => {
  test.each([
    ['loop.iteration + 1 > input.n', false],
    ["'loop ' + string(loop.iteration) + loop.id", 'loop 2repair'],
    ['loops.repair.status', 'running'],
    ['input.n * input.price + 1', 8.5],
    ['input.price - input.n', -0.5],
    ['input.n / 2', 1],
    ['input.n / 2.0', 1.5],
    ['input.n == 3.0 && 3 == 3.0 && input.price > 2 && loop.iteration != 2.5 && 2 in [2.0]', true],
    ['string(input.big)', '20200219'],
    ['2.5 in input.mixed && "x" in input.mixed && !(true in input.mixed)', true],
    ['input.mixed + input.words', [1, 2.5, 'x', 'a', 'b']],
    ['input.ab == input.ba', true],
    ['input.none == null && input.n != null && input.n != "3"', true],
    ["input.n > 5 ? 'many' : null", null],
    ['input.odd.constructor + string(input.odd.__proto__.x)', 'c1'],
    ['has(input.constructor) || has(input.ab.toString)', false],
    ["has(steps['post-comment'].facts.id) && !has(steps['post-comment'].facts.other)", true],
    ["has(input.ab['a']) && has(input.words[1]) && !has(input.words[2]) && has(input.none)", true],
    ['steps.skipped', { output: { data: {} }, facts: {} }],
    ['has(steps.skipped.facts.ok) || has(steps.later.output.data.ok)', false],
    ["steps['ch' + 'eck'].output.data.list.map(x, x * 2)", [2, 4]],
    ['input.?missing.orValue(5)', 5],
    ['input.name.matches("^A.a$") && !input.name.matches("(?i)^b")', true],
    ['input.words.join("-")', 'a-b'],
    ['{"constructor": 1, "list": [1, "a"]}', { constructor: 1, list: [1, 'a'] }],
    ['timestamp("2030-01-31T09:00:00+01:00") + duration("1h30m")', '2030-01-31T09:30:00.000Z'],
    ['cel.bind(input, input.n, input * input)', 9],
    ['-0.0', 0],
  ])('%s', (source, expected) => {
    expect(analyseCel(source, 'any').problems).toEqual([]);
    expect(cel(source)).toEqual(expected);
  });

  test('keys that JavaScript treats specially come back as data', () => {
    expect(JSON.stringify(cel('input.odd'))).toBe('{"constructor":"c","__proto__":{"x":1}}');
  });

  test('a policy and an undo see their own variables', () => {
    const policy = { phase: 'before_commit', worker: 'w', tool: 't' };
    const more = { policy, arguments: { a: 1 }, output: { b: 2 }, compensation: { dirty_failure: true } };
    const source = '[phase, worker.name, tool.name, arguments.a, output.b, _compensation.dirty_failure]';
    expect(cel(source, input, more)).toEqual(['before_commit', 'w', 't', 1, 2, true]);
  });

  test('a backtracking pattern is matched in linear time', () => {
    expect(cel('input.matches("^(a+)+$")', `${'a'.repeat(5000)}!`)).toBe(false);
  });

  test('an input is converted once, however often it is read', () => {
    let reads = 0;
    const watched = Object.defineProperty({}, 'n', { enumerable: true, get: () => ++reads });
    expect([cel('input.n', watched), cel('input.n + 0', watched), reads]).toEqual([1, 1, 1]);
  });
});

describe('CEL fails with a short message', () => {
  test.each([
    ['input.missing > 1', /^input\.missing: No such key: missing$/],
    ['9007199254740992 + 1', /too large for a JSON number/],
    ['0.0 / 0.0', /NaN is not a JSON number/],
    ['input.n / 0', /division by zero/],
    ['type(1)', /JSON cannot hold/],
    ['timestamp(input.at)', /no finer than milliseconds/],
    ['input.name.matches(input.name + "(")', /not an RE2 pattern/],
  ])('%s', (source, message) => expect(() => cel(source)).toThrow(message));

  test('a condition that is not a boolean is never read as false', () => {
    expect(() => testCondition({ cel: 'input.none' }, scopeWith(input))).toThrow('it gave null, not true or false');
  });

  test('a check is quoted with its result', () => {
    expect(describeCheck({ cel: 'steps.check.facts.ok' }, scopeWith(input))).toBe(
      'when steps.check.facts.ok (was false)',
    );
  });
});

describe('the cost of CEL is bounded', () => {
  const large = { list: numbers(2000), text: 'x'.repeat(1_000_000), words: numbers(2000).map(String) };
  const doubling = (seed, twice) => `cel.bind(v, ${seed}, ${`cel.bind(v, ${twice}, `.repeat(40)}v${')'.repeat(41)}`;

  test.each([
    ['nested comprehensions', 'input.list.all(a, input.list.all(b, input.list.all(c, true)))'],
    ['swallowed errors', 'input.list.exists(a, input.list.exists(b, b.missing))'],
    ['a refusal that || would swallow', 'input.list.all(a, size(input.text) > 0) || true'],
    ['a doubling text', doubling('"ab"', 'v + v')],
    ['a doubling list', doubling('[1]', 'v + v')],
    ['a shared structure', doubling('[1]', '[v, v]')],
    ['a long separator', 'input.words.join(input.text)'],
    ['a large pattern on a large text', 'input.text.matches("(x?){500}y")'],
  ])('%s', (_, source) => expect(() => cel(source, large)).toThrow(/too much work|more than 8 MiB/));

  test('the longest foreach list can be compared with itself, after a refusal too', () => {
    const source = 'input.all(a, input.exists(b, a == b))';
    expect(() => cel(source, numbers(5000))).toThrow('too much work');
    expect(cel(source, numbers(999))).toBe(true);
  });
});

describe('CEL is checked at load', () => {
  test.each([
    ['steps.a.output.data.f.g == steps.b.facts.x', ['steps a output f g', 'steps b facts x']],
    ["has(steps['a-b'].output.data.list[0].x)", ['steps a-b output list 0 x']],
    ['steps[input.name].facts.ok', ['steps', 'input name']],
    ['steps.a.output.data[item].x', ['steps a output', 'item']],
    ['size(steps) > size(steps.a.output)', ['steps', 'steps a output']],
    ['steps.a.facts.list.exists(item, item.ok && index > 0)', ['steps a facts list', 'index']],
    ['cel.bind(steps, steps.a, steps.facts.x)', ['steps a']],
    ['(true ? steps.a : steps.b).facts.x', ['steps a', 'steps b']],
    ['steps.?a.?facts.?x.orValue(loop.iteration)', ['steps a facts x', 'loop iteration']],
    ['tool.name == phase && _compensation.dirty_failure', ['policy', 'policy', 'compensation dirty_failure']],
  ])('%s reads %j', (source, reads) => expect(readsOf(analyseCel(source, 'any'))).toEqual(reads));

  test.each([
    ['steps.a.output.ok', 'ok', 'Did you mean steps.a.output.data.ok?'],
    ["loop.id == '' && steps['a-b'].ok", 'ok', "Did you mean steps['a-b'].output.data.ok?"],
    ['steps.post-comment.facts.ok', 'comment', "write steps['post-comment']"],
    ['inptu.ok', 'inptu', 'Start from one of: input'],
    ['has(inptu.ok)', 'inptu', 'Unknown variable'],
    ['input.n = 1', '=', 'Compare with "=="'],
    ['loop.iteration == "2"', 'loop.iteration == "2"', 'CEL has no int == string'],
    ['loop.iteration + 1', 'loop.iteration + 1', 'must be true or false'],
    ['input.s.matches("(?=a)")', '"(?=a)"', 'not an RE2 pattern'],
    ['input.n == 1u', '1u', 'Unsigned integers'],
    ['input.n == b"a"', 'b"a"', 'Bytes'],
    ['duration("5ns") > duration("1s")', '"5ns"', 'no finer than milliseconds'],
    ['timestamp(0).getHours("Asia/Tokyo") > 1', 'timestamp(0).getHours("Asia/Tokyo")', 'Time zones'],
    ['worker.nmae == ""', 'nmae', 'has only "name"'],
    ['input.n >', 'input.n >', 'Unexpected token'],
  ])('%s is refused at %s', (source, place, message) => {
    const { problems } = analyseCel(source, 'bool');
    expect(problems.map(({ span }) => source.slice(...span))).toEqual([place]);
    expect(problems[0].message).toContain(message);
  });
});
