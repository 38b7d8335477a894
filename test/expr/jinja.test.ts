import { analyseJinja, renderJinja } from '../../src/expr';
import { numbers } from './fixture';

describe('Jinja', () => {
  test.each([
    ['{% if n is not none %}\n#{{ n }}\n{% endif %}', { n: 20200219 }, '\n#20200219\n'],
    ['{% for x in xs %}{{ loop.index }}{{ x.a | upper }}{% endfor %}', { xs: [{ a: 'x' }, { a: 'y' }] }, '1X2Y'],
    ['{{ a }}', { a: '{{ b }}', b: 1 }, '{{ b }}'],
    ['{{ a.constructor }}{{ a.__proto__ }}', { a: {} }, ''],
    ['{% for i in range(2) %}{{ namespace }}{% endfor %}', { namespace: 'prod' }, 'prodprod'],
    ['{% set n = namespace(v=0) %}{% for i in range(1, 4) %}{% set n.v = n.v + i %}{% endfor %}{{ n.v }}', {}, '6'],
    ['{{ a.replace("x", "y").split("-") | join(", ") | replace("y", "z") }}', { a: 'x-x' }, 'z, z'],
    ['{{ a | tojson(indent=1) }}', { a: [1] }, '[\n 1\n]'],
  ])('renders %j', (source, variables, text) => {
    expect(analyseJinja(source).problems).toEqual([]);
    expect(renderJinja(source, variables)).toBe(text);
  });

  test('a long list can be indexed and measured inside a loop over it', () => {
    const xs = numbers(999).map(() => 'x'.repeat(1000));
    const source = '{% for x in xs %}{{ xs[loop.index0] | length }}/{{ xs | length }}{% endfor %}';
    expect(renderJinja(source, { xs })).toBe('1000/999'.repeat(999));
  });

  const doubling = (seed, twice) =>
    `{% set n = namespace(v=${seed}) %}{% for i in range(60) %}{% set n.v = ${twice} %}{% endfor %}{{ n.v }}`;

  test.each([
    '{{ range(1000000000) }}',
    '{% for a in xs %}{% for b in xs %}{% for c in xs %}{% endfor %}{% endfor %}{% endfor %}',
    '{% for a in xs %}{{ text }}{% endfor %}',
    '{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}',
    doubling('"ab"', 'n.v ~ n.v'),
    doubling('[1]', '[n.v, n.v]'),
    '{{ text | replace("x", text) }}',
    '{% set f = text.replace %}{{ f("x", text) }}',
    '{{ xs | join(text) }}',
    '{{ "a\nb" | indent(400000000) }}',
    '{{ xs | tojson(indent=100000) }}',
  ])('the cost of %j is bounded', (source) => {
    const variables = { xs: numbers(1000), text: 'x'.repeat(100_000) };
    expect(() => renderJinja(source, variables)).toThrow(/too much work|more than 8 MiB|nests too deeply/);
  });

  test('only the variables that come from outside are listed, each where it is used', () => {
    const source = `owner {# repo #}{% set a = owner.name %}{% macro m(p, q=fallback) %}{{ p }}{{ q }}{% endmacro %}
      {% for k, v in repo.items() if v %}{{ m(k, q=a) | default(other) }}{{ loop.index is odd }}{% endfor %}{{ k }}`;
    const { variables, problems } = analyseJinja(source);
    expect(problems).toEqual([]);
    expect(variables.map(({ name }) => name)).toEqual(['owner', 'fallback', 'repo', 'other', 'k']);
    expect(variables[0].span).toEqual([27, 32]);
  });

  test.each([
    ['{% if a %}', 'not a Jinja template'],
    ['{{ a', 'not a Jinja template'],
    ['{% include "other.j2" %}', 'not a Jinja template'],
    ['{{ a | uper }}', 'No filter is named "uper"'],
    ['{{ a is nil }}', 'No test is named "nil"'],
  ])('%j is refused', (source, message) => expect(analyseJinja(source).problems[0].message).toContain(message));
});
