import * as fc from 'fast-check';
import { parse } from 'yaml';
import { formatProblems, parseBlueprint } from '../../src/blueprint';
import { KEYWORDS } from '../../src/blueprint/check/keywords';
import { STEP } from '../../src/blueprint/syntax/step';
import { analyseTemplate, renderTemplate } from '../../src/expr';
import { compileSchema } from '../../src/expr/schema';
import { scopeWith } from '../expr/fixture';
import { SAMPLE } from './sample';

/** For a longer run: FUZZ_SCALE=20 FUZZ_SEED=7 npm test -- fuzz --testTimeout 600000 */
const runs = (count) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: count * Number(process.env.FUZZ_SCALE ?? 1),
});

const words = (text) => fc.constantFrom(...text.split(' '));
const soup = (piece, glue = '') => fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(glue));

const term = words(
  'if else end range with $x $ := = , | ( ) . .Input .Input.a .Input.s .Steps.build.ok .Item .Index .x 1 -2.5 0x 1e999 ' +
    '"a" "%5.2f" "%" `b` " /* */ - nil true and or not eq lt len index printf json join default fromJson list raw',
);
const action = fc.oneof(
  soup(term, ' ').map((terms) => `{{ ${terms} }}`),
  fc.constantFrom('{{ .Input.mode }}', '{{ if .Input }}', '{{ range .Input.regions }}', '{{ else }}', '{{ end }}'),
);
const template = soup(fc.oneof(action, words('{{ }} {{- -}} a \n 😀 \ud800')));
const script = soup(
  fc.oneof(
    fc.constantFrom(' ', '{{ .Input.mode }}', '{{ if .Input }}a{{ end }}'),
    words(
      `echo eval sh -c env xargs x= a[ ] $x \${ } $( $(( ) )) ( [[ ]] " ' $' \` \\ ; | & < > <<A <<'A' \nA\n \n # if`,
    ),
  ),
);
const expression = soup(
  words(`input steps loop item $ @ . .. .build .output .data .facts [ ] ( ) ? : * 0 1u 'a' " == ! && has .all(x, x ,`),
);
const value = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  template,
  script,
  expression,
  words('build deploy fix a.j2 loop'),
);

/** Loading ends in a Plan that is plain JSON, or in an error that has a place. */
async function loadsOrExplains(text) {
  const { plan, problems } = await parseBlueprint(text);
  expect(problems.some(({ severity }) => severity === 'error')).toBe(plan === undefined);
  const lines = text.split(/\r\n?|\n/).length;
  expect(problems.filter(({ line, column }) => !(line >= 1 && line <= lines && column >= 1))).toEqual([]);
  expect(formatProblems(problems)).not.toMatch(/Cannot read prop|is not a function\W*$|\[object Object]/m);
  return plan;
}

test('any template is located as faulty, or renders, or fails by naming its action', async () => {
  const scope = scopeWith({ a: [1, { x: null }], s: 'text', mode: 'safe', regions: ['eu'] }, { item: {}, index: 0 });
  let rendered = 0;
  const property = fc.property(template, (source) => {
    const { problems } = analyseTemplate(source);
    for (const { span } of problems) expect(source.slice(...span)).not.toBe('');
    if (problems.length > 0) return;
    try {
      renderTemplate(source, scope);
      rendered++;
    } catch (error) {
      expect([error.message, error.cause.name]).toEqual([expect.stringMatching(/^\{\{ /), 'Error']);
    }
  });
  await fc.assert(property, runs(5000));
  expect(rendered).toBeGreaterThan(100);
});

test('any damage to the text of a blueprint gives a plan or a problem', async () => {
  const insert = fc.oneof(words(`: - ? , [ ] { } {{ " ' # | > &a *a <<: !! % --- \t \n \r \0 \uFEFF`), fc.string());
  const edits = fc.array(fc.tuple(fc.nat(SAMPLE.length), fc.nat(30), insert), { minLength: 1, maxLength: 3 });
  const damage = (text, [at, length, inserted]) => text.slice(0, at) + inserted + text.slice(at + length);
  await fc.assert(
    fc.property(edits, async (each) => void (await loadsOrExplains(each.reduce(damage, SAMPLE)))),
    runs(100),
  );
});

test('any value under any key gives a plan or a problem', async () => {
  const holdersOf = (part) =>
    typeof part === 'object' && part !== null ? [part, ...Object.values(part).flatMap(holdersOf)] : [];
  const sample = JSON.stringify(parse(SAMPLE));
  const key = fc.oneof(fc.nat(), fc.constantFrom(...Object.keys(STEP.shape), '__proto__', 'constructor'));
  const edits = fc.array(fc.tuple(fc.nat(), key, fc.option(value, { nil: undefined })), { minLength: 1, maxLength: 3 });
  const property = fc.property(edits, async (each) => {
    const blueprint = JSON.parse(sample);
    const holders = holdersOf(blueprint);
    for (const [place, chosen, value] of each) {
      const holder = holders[place % holders.length];
      const keys = Object.keys(holder);
      const name = typeof chosen === 'number' ? keys[chosen % keys.length] : chosen;
      Object.defineProperty(holder, name, { value, enumerable: true, configurable: true });
    }
    await loadsOrExplains(JSON.stringify(blueprint));
  });
  await fc.assert(property, runs(150));
});

test('any script, CEL or path gives a plan or a problem', async () => {
  const step = fc.oneof(
    script.map((run) => ({ run })),
    expression.map((cel) => ({ call: 'x', when: { cel } })),
    expression.map((path) => ({ call: 'x', with: { a: { from: `$${path}` } }, when: [{ path, exists: true }] })),
  );
  const property = fc.property(step, async (keys) => {
    await loadsOrExplains(JSON.stringify({ steps: [{ id: 'a', ...keys }] }));
  });
  await fc.assert(property, runs(1000));
});

test('any schema that loads can be compiled, though loading seldom compiles it', async () => {
  const keyword = fc.constantFrom(...KEYWORDS.keys(), 'id', '$dynamicAnchor');
  const leaf = fc.constantFrom(true, false, null, 0, 2, 'string', 'null', '#', '[', [], ['string', 'string'], {});
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(keyword, tie('part'), { minKeys: 1, maxKeys: 2 }),
    part: fc.oneof({ maxDepth: 2 }, leaf, leaf, tie('schema'), fc.array(tie('schema'), { maxLength: 2 })),
  }));
  let loaded = 0;
  const property = fc.property(schema, async (input_schema) => {
    const plan = await loadsOrExplains(JSON.stringify({ input_schema, steps: [{ id: 'a', call: 'x' }] }));
    if (!plan) return;
    loaded++;
    compileSchema(plan.inputSchema, true);
  });
  await fc.assert(property, runs(1000));
  expect(loaded).toBeGreaterThan(100);
});
