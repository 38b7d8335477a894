import * as fc from 'fast-check';
import { query } from 'json-p3';
import * as expr from '../../src/expr';
import { numbers, readsOf, scopeWith } from './fixture';

const items = Object.freeze([Object.freeze({ id: 1, tag: 'red' }), Object.freeze({ id: 2, tag: 'green' })]);
const scope = scopeWith({ items, none: null, 'é x': 1, wanted: 2 }, { item: { name: 'a' }, index: 0 });
const from = (path, given = scope) => expr.resolveValue({ from: path }, given);

describe('JSONPath', () => {
  test.each([
    ['$.steps.post-comment.output.data.id', 7],
    ['$.steps.skipped', { output: { data: {} }, facts: {} }],
    ['$.steps.skipped.facts.ok', null],
    ['$.input.items[-1].tag', 'green'],
    ['$.input["é x"]', 1],
    ['$.index', 0],
    ['$.input.constructor', null],
    ['$.input.items.length', null],
    ['$.input.items[*].id', [1, 2]],
    ['$.input.items[?@.id == $.input.wanted]', [{ id: 2, tag: 'green' }]],
    ['$.input.items[?match(@.tag, "r.d") || search(@.tag, "^x")].id', [1]],
    ['$.input.items[?@.id > 5]', null],
    ['$.steps..ok', [false, false]],
  ])('%s', (path, expected) => {
    expect(expr.analyseJsonPath(path).problems).toEqual([]);
    expect(from(path)).toEqual(expected);
  });

  test('a match is the value itself, not a stand-in for it', () => {
    expect(from('$.input.items[0:1]')[0]).toBe(items[0]);
  });

  test('a plain path selects what the library would', async () => {
    const key = fc.constantFrom('a', 'b-c', '0', 'length');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof({ maxDepth: 3 }, fc.nat(), fc.array(tie('value')), fc.dictionary(key, tie('value'))),
    }));
    const segments = fc.array(fc.constantFrom('.a', '.b-c', '.length', "['0']", '["a"]', '[0]', '[-1]'), {
      maxLength: 3,
    });
    const same = fc.property(value, segments, (root, parts) => {
      const path = `$${parts.join('')}`;
      expect(expr.selectPath(path, root)).toEqual(query(path, root).values()[0] ?? null);
    });
    await fc.assert(same, { seed: 1, numRuns: 300 });
  });

  test.each([
    ['$.input[?count($.input[*]) > 0]', numbers(3000)],
    [`$.input${'[0,0,0,0,0,0,0,0]'.repeat(9)}`, [[[[[[[[[1]]]]]]]]]],
  ])('the cost of %s is bounded', (path, input) => {
    expect(() => from(path, scopeWith(input))).toThrow('too much work');
  });

  test('a pattern in a filter does not backtrack', () => {
    expect(expr.selectPath('$[?match(@, "(a+)+")]', [`${'a'.repeat(100)}!`])).toBeNull();
  });

  test.each([
    ['$.steps.a.output.data.list[0]', ['steps a output list 0']],
    ['$.steps.a.facts.list[*].x', ['steps a facts list']],
    ['$.steps.*.facts', ['steps']],
    ['$.steps["a","b"].facts', ['steps']],
    ['$.input.list[?@.x == $.steps.a.facts.x]', ['input list', 'steps a facts x']],
    ['$..x', ['input', 'steps', 'loops']],
    ['$', ['input', 'steps', 'loops']],
  ])('%s reads %j', (path, reads) => expect(readsOf(expr.analyseJsonPath(path))).toEqual(reads));

  test.each([
    ['input.x', 'must start with "$"'],
    ['$.input[', 'not a JSONPath'],
    ['$.inptu.x', 'Nothing is named "inptu"'],
    ['$.steps.a.output.f', 'Did you mean steps.a.output.data.f?'],
    ['$.input[?match(@, "(")]', 'not an RE2 pattern'],
  ])('%s is refused', (path, message) => expect(expr.analyseJsonPath(path).problems[0].message).toContain(message));

  test('a path into an output gives its fields and where they stand', () => {
    expect(expr.analyseOutputPath('$.list[*].x')).toEqual({ path: [{ key: 'list', span: [2, 6] }], problems: [] });
  });
});

describe('guards', () => {
  test.each([
    [{ path: 'check.ok', equals: false }, true],
    [{ path: 'check.ok', equals: 'false' }, false],
    [{ path: 'check.list', equals: [1, 2] }, true],
    [{ path: 'check.list.1', equals: 2 }, true],
    [{ path: 'input.items.0', equals: { tag: 'red', id: 1 } }, true],
    [{ path: 'input.items.0', equals: { id: 1 } }, false],
    [{ path: 'input.missing', equals: null }, false],
    [{ path: 'input.none', exists: true }, true],
    [{ path: 'skipped', exists: false }, true],
    [{ path: 'constructor', exists: false }, true],
    [{ path: 'check.list.length', exists: false }, true],
    [{ path: 'item.name', equals: 'a' }, true],
    [{ path: 'index', equals: 0 }, true],
  ])('%j is %s', (guard, holds) => expect(expr.testCondition({ guards: [guard] }, scope)).toBe(holds));

  test('the guards that do not hold are quoted', () => {
    const guards = [
      { path: 'index', equals: 0 },
      { path: 'check.ok', equals: true },
      { path: 'skipped.x', exists: true },
    ];
    expect(expr.describeCheck({ guards }, scope)).toBe(
      'when check.ok = true (was false) and skipped.x exists (was missing)',
    );
  });

  test('a path is read as the other languages would spell it', () => {
    const reads = ['check.list.0', 'input.x', 'item'].flatMap((path) => readsOf(expr.analyseGuardPath(path)));
    expect(reads).toEqual(['steps check output list 0', 'input x', 'item']);
  });

  test.each(['{{ .Input.files }}', '$.input.x', 'a[0]', 'a..b', ''])('%j is not a path', (path) => {
    expect(expr.analyseGuardPath(path).problems).toMatchObject([{ code: 'BAD_PATH' }]);
  });
});
