import { analyseTemplate, renderTemplate } from '../../src/expr';
import { numbers, readsOf, scopeWith } from './fixture';

const INPUT = {
  s: 'héllo',
  empty: '',
  n: 42,
  zero: 0,
  f: 2.5,
  yes: true,
  no: false,
  nothing: null,
  list: ['a', 'b', 'c'],
  none: [],
  map: { b: 2, a: 1, c: 3 },
  bare: {},
  rows: [
    { name: 'x', tags: [1, 2] },
    { name: 'y', tags: [] },
  ],
};
const render = (source, input = INPUT) => renderTemplate(source, scopeWith(input, { item: { id: 9 }, index: 0 }));

/** Each result is also what Go's text/template gives. */
const AS_IN_GO = {
  'text and comments': [
    ['a } }} { b', 'a } }} { b'],
    ['a{{/* one\n}} two */}}b', 'ab'],
    ['a \n{{- /* c */ -}}\t b', 'ab'],
    ['{{23 -}} < {{- 45}}', '23<45'],
    ['a {{-3}} b', 'a -3 b'],
    ['a\u00a0 {{- 1 -}} \u00a0b', 'a\u00a01\u00a0b'],
    ['{{\n.Input.n\n}}', '42'],
    ['{{ "{{" }}x{{ "}}" }}', '{{x}}'],
  ],
  constants: [
    ['{{ true }} {{ false }} {{ -7 }} {{ +7 }} {{ 1.5 }} {{ .5 }} {{ 1e3 }}', 'true false -7 7 1.5 0.5 1000'],
    ['{{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }}', '31 15 15 3 1000'],
    ['{{ "a\\tb\\"\\\\\\x41\\101\\u00e9\\U0001F600" }}', 'a\tb"\\AAé😀'],
    ['{{ `a\\n"\nb` }}', 'a\\n"\nb'],
  ],
  'fields and variables': [
    ['{{ .Input.map.a }} {{ $.Input.n }} {{ (.Input.map).b }} {{ (index .Input.rows 1).name }}', '1 42 2 y'],
    ['{{ $m := .Input.map }}{{ $m.c }}', '3'],
    ['{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ $x }}{{ end }}{{ $x }}', '21'],
    ['{{ $x := 1 }}{{ range .Input.list }}{{ $x = . }}{{ end }}{{ $x }}', 'c'],
    ['{{ $x := 1 }}{{ $x := printf "%d!" $x }}{{ $x }}', '1!'],
    ['{{ if $x := .Input.zero }}a{{ else }}{{ $x }}{{ end }}', '0'],
  ],
  'if and with': [
    ...['no', 'zero', 'empty', 'none', 'bare', 'nothing', 'missing'].map((key) => [
      `{{ if .Input.${key} }}T{{ else }}F{{ end }}`,
      'F',
    ]),
    ['{{ if "0" }}a{{ end }}{{ if "false" }}b{{ end }}{{ if -1 }}c{{ end }}{{ if .Input.map }}d{{ end }}', 'abcd'],
    ['{{ if false }}a{{ else if 0 }}b{{ else if 1 }}c{{ else }}d{{ end }}', 'c'],
    ['{{ with .Input.map }}{{ .a }}{{ $.Input.n }}{{ end }}', '142'],
    ['{{ with .Input.empty }}a{{ else }}{{ .Input.n }}{{ end }}', '42'],
    ['{{ with .Input.empty }}a{{ else with .Input.s }}{{ . }}{{ end }}', 'héllo'],
    ['{{ with $x := "a" }}{{ $x }}{{ . }}{{ end }}', 'aa'],
  ],
  range: [
    ['{{ range .Input.list }}<{{ . }}>{{ end }}', '<a><b><c>'],
    ['{{ range $i, $v := .Input.list }}{{ if $i }},{{ end }}{{ $i }}{{ $v }}{{ end }}', '0a,1b,2c'],
    ['{{ range $v := .Input.list }}{{ $v }}{{ end }}', 'abc'],
    ['{{ range $k, $v := .Input.map }}{{ $k }}={{ $v }} {{ end }}', 'a=1 b=2 c=3 '],
    ['{{ range .Input.none }}a{{ else }}{{ .Input.n }}{{ end }}{{ range .Input.missing }}a{{ end }}', '42'],
    ['{{ range 3 }}{{ . }}{{ end }}{{ range 0 }}a{{ else }}b{{ end }}', '012b'],
    ['{{ range $r := .Input.rows }}{{ range .tags }}{{ $r.name }}{{ . }}{{ else }}-{{ end }}{{ end }}', 'x1x2-'],
  ],
  pipes: [
    ['{{ "put" | printf "%s%s" "out" | printf "%q" }}', '"output"'],
    ['{{ printf "%q" (printf "%s%s" "out" "put") }}', '"output"'],
    ['{{ .Input.list | len | eq 3 | not }}', 'false'],
  ],
  'logic and comparison': [
    ['{{ and 1 "a" }} {{ and 1 0 2 }} {{ or 0 "" "b" }} [{{ or 0 "" }}] {{ not 0 }}', 'a 0 b [] true'],
    ['{{ or 1 (index .Input.list 9) }} {{ and 0 (index .Input.list 9) }}', '1 0'],
    ['{{ eq 1 2 1 }} {{ eq "a" "b" }} {{ eq .Input.yes true }} {{ ne 1 2 }}', 'true false true true'],
    ['{{ eq .Input.missing "a" }} {{ ne .Input.missing "a" }} {{ eq .Input.nothing nil }}', 'false true true'],
    ['{{ lt 2 10 }} {{ lt "2" "10" }} {{ le 2 2 }} {{ gt 2.5 1.5 }} {{ ge "a" "B" }}', 'true false true true true'],
  ],
  'len and index': [
    ['{{ len .Input.list }} {{ len .Input.map }} {{ len .Input.s }}', '3 3 6'],
    ['{{ index .Input.list 1 }} {{ index .Input "map" "c" }} {{ index .Input.rows 0 "tags" 1 }}', 'b 3 2'],
  ],
  printf: [
    ['{{ printf "%s|%7s|%-7s|%.2s|%%" .Input.s .Input.s .Input.s .Input.s }}', 'héllo|  héllo|héllo  |hé|%'],
    ['{{ printf "%d|%5d|%-5d|%05d|%+d|% d|%.3d" 1 2 3 -4 5 6 7 }}', '1|    2|3    |-0004|+5| 6|007'],
    ['{{ printf "%x %X %#x %o %#o %b %#06x" 255 255 255 8 8 5 255 }}', 'ff FF 0xff 10 010 101 0x0000ff'],
    ['{{ printf "%06.3d|%.0d|%#o" 7 0 0 }}', '   007||0'],
    ['{{ printf "%f %.2f %8.3f %08.2f %+.1f" 1.5 2.675 3.14159 -2.5 1.0 }}', '1.500000 2.67    3.142 -0002.50 +1.0'],
    ['{{ printf "%.0f %.0f %.0f %.2f %.2f" 0.5 1.5 2.5 0.125 0.375 }}', '0 2 2 0.12 0.38'],
    ['{{ printf "%e %.2E" 1234.5678 0.00012 }}', '1.234568e+03 1.20E-04'],
    ['{{ printf "%v %v %v %t %q" 1 "a" 2.5 true "a\\"\\né" }}', '1 a 2.5 true "a\\"\\né"'],
  ],
};

/** Go refuses each of these too, when it parses them. */
const BAD_SYNTAX = [
  ['a {{ .Input.n', '{{', 'never closed'],
  ['{{ }}', '{{ }}', 'value is missing'],
  ['{{ if }}{{ end }}', '{{ if }}', 'value is missing'],
  ['{{ if 1 }}a', '{{ if 1 }}', 'has no {{ end }}'],
  ['a{{ end }}', '{{ end }}', 'to belong to'],
  ['{{ else }}', '{{ else }}', 'to belong to'],
  ['{{ if 1 }}{{ else }}{{ else }}{{ end }}', 'else', 'Unexpected'],
  ['{{ if 1 }}{{ end 1 }}', '1', 'Unexpected'],
  ['{{ $x }}', '$x', 'No variable'],
  ['{{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }}', '$x', 'No variable'],
  ['{{ $a, $b := 1 }}', ',', 'Unexpected'],
  ['{{ prinft "a" }}', 'prinft', 'Did you mean "printf"?'],
  ['{{ input.n }}', 'input', 'Did you mean ".Input"?'],
  ['{{ upper "a" }}', 'upper', '"fromJson", "list" and "raw"'],
  ['{{ (len "a" }}', '(', 'never closed'],
  ['{{ "a }}', '"', 'never closed'],
  ['{{ "\\q" }}', '"\\q"', 'Unknown escape'],
  ["{{ 'ab' }}", "'", 'double quotes'],
  ['{{ 1 + 2 }}', '+', 'Unexpected'],
  ['{{ 1 | 2 }}', '2', 'not a function'],
  ['{{ 09 }}', '09', 'not a number'],
  ['{{/* a */ 1 }}', '{{/* a */ 1 }}', 'comment'],
];

/** Go fails on each of these too, when it runs them. */
const BAD_RUNS = [
  ['{{ index .Input.list 3 }}', 'index 3 is out of range'],
  ['{{ index .Input.list -1 }}', 'out of range'],
  ['{{ .Input.s.x }}', 'a string has no fields'],
  ['{{ len 3 }}', 'has no length'],
  ['{{ eq 1 "1" }}', 'cannot compare a number with a string'],
  ['{{ eq .Input.list .Input.list }}', 'cannot compare'],
  ['{{ lt true false }}', 'cannot compare'],
  ['{{ lt .Input.missing 1 }}', 'cannot compare an absent value'],
  ['{{ range .Input.s }}{{ end }}', 'cannot range over a string'],
];

describe.each(Object.entries(AS_IN_GO))('as in Go: %s', (_, cases) => {
  test.each(cases)('%j', (source, expected) => {
    expect(analyseTemplate(source).problems).toEqual([]);
    expect(render(source)).toBe(expected);
  });
});

test.each([
  ...BAD_SYNTAX,
  ['{{ len 1 2 }}', 'len 1 2', 'Write: len VALUE'],
  ['{{ define "a" }}{{ end }}', 'define', 'have no "define"'],
  ['{{ .input.n }}', 'input', 'Did you mean ".Input"?'],
  ['{{.State.Running}}', 'State', 'for another program'],
  ['{{ range .Input.list }}{{ .Input.n }}{{ end }}', 'Input', 'Write $.Input'],
  [`{{ ${'('.repeat(5000)}1 }}`, expect.any(String), 'at most 100 deep'],
])('a fault is found at load, and located: %#', (source, marked, message) => {
  const { problems } = analyseTemplate(source);
  expect(problems).toMatchObject([{ code: 'BAD_TEMPLATE', message: expect.stringContaining(message) }]);
  expect(source.slice(...problems[0].span)).toEqual(marked);
});

test.each([
  ...BAD_RUNS,
  ['{{ printf "%d" "a" }}', 'cannot print a string'],
  ['{{ printf "%d" 1.5 }}', 'cannot print a fraction'],
  ['{{ printf "%s %s" "a" }}', 'no argument'],
  ['{{ printf "%s" "a" "b" }}', 'its format uses 1'],
  ['{{ fromJson .Input.s }}', 'not JSON'],
])('a fault in rendering quotes its action, and never reaches the text: %s', (source, message) => {
  expect(() => render(source)).toThrow(message);
  expect(() => render(source)).toThrow(/^\{\{ .+ \}\}: /);
});

describe('unlike Go', () => {
  test.each([
    ['an absent value is empty', '[{{ .Input.missing.deeper }}{{ .Input.nothing }}{{ .Steps.skipped.x }}]', '[]'],
    ['lists and objects are JSON', '{{ .Input.list }} {{ .Input.map }}', '["a","b","c"] {"b":2,"a":1,"c":3}'],
    ['a name may have hyphens', '{{ .Steps.post-comment.id }}', '7'],
    ['numbers have no exponent', '{{ 20200219.0 }} {{ 1e21 }} {{ 1.5e-7 }}', `20200219 1${'0'.repeat(21)} 0.00000015`],
    ['there is one kind of number', '{{ lt 2 .Input.f }} {{ printf "%.1f %d" 2 3.0 }}', 'true 2.0 3'],
    ['inherited names are absent', '[{{ .Input.constructor }}{{ .Input.__proto__ }}{{ .Steps.toString }}]', '[]'],
  ])('%s', (_, source, expected) => expect(render(source)).toBe(expected));
});

test.each([
  ['{{ json .Input.s }} {{ json .Input.missing }} {{ json .Steps.check }}', '"héllo" null {"ok":false,"list":[1,2]}'],
  ['{{ join .Input.list ", " }} {{ .Input.list | join "+" }} [{{ join .Input.missing "," }}]', 'a, b, c a+b+c []'],
  [
    '{{ default "x" .Input.missing }}{{ .Input.empty | default "y" }}{{ default 1 0 }}{{ default 1 false }}',
    'xy0false',
  ],
  ['{{ (fromJson `{"a": [5]}`).a | len }} {{ fromJson `[12345678901234567891]` | list }}', '1 - 12345678901234567891'],
  ['{{ list .Input.list }}[{{ list .Input.none }}]', '- a\n- b\n- c[]'],
  [
    '{{ .RunID }} {{ .Item.id }} {{ .Index }} {{ range $id, $_ := .Steps }}{{ $id }} {{ end }}',
    'order-1 9 0 check post-comment ',
  ],
])('the added functions and names work: %s', (source, expected) => expect(render(source)).toBe(expected));

test('a value is never rendered again', () => {
  expect(render('{{ .Input.s }} {{ printf "%s" .Input.s }}', { s: '{{ .RunID }}' })).toBe('{{ .RunID }} {{ .RunID }}');
});

test.each([
  ['{{ .Steps.a.b.c }}', ['steps a output b c']],
  ['{{ with .Steps.a }}{{ .b }}{{ else }}{{ .Item }}{{ end }}', ['steps a output', 'steps a output b', 'item']],
  ['{{ $s := .Input.x }}{{ index $s "y" 0 }}', ['input x', 'input x y 0']],
  ['{{ index .Steps .Input.name "ok" }}', ['steps', 'input name']],
])('what a template reads is known at load: %s', (source, reads) => {
  expect(readsOf(analyseTemplate(source))).toEqual(reads);
});

test.each([
  ['{{ range 1000000000 }}{{ end }}', 'too much work'],
  ['{{ range .Input.a }}{{ range $.Input.a }}{{ range $.Input.a }}{{ end }}{{ end }}{{ end }}', 'too much work'],
  ['{{ $s := "ab" }}{{ range 60 }}{{ $s = printf "%s%s" $s $s }}{{ end }}', /too much work|8 MiB/],
  ['{{ range 1000 }}{{ $.Input.text }}{{ end }}', '8 MiB'],
  ['{{ join .Input.a .Input.text }}', /too much work|8 MiB/],
])('the work of a template is bounded: %s', (source, message) => {
  expect(() => render(source, { a: numbers(999), text: 'x'.repeat(100_000) })).toThrow(message);
});
