import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { compareVersions, formatProblems, loadBlueprint, loadBlueprints, parseBlueprint } from '../../src/blueprint';
import { KiB, MiB } from '../../src/plan';
import { folderOf, load, marksOf, planOf, refuses, steps, stepsOf } from './support';

const CLEAN = `name: déploiement
version: "1.10"
steps:
  - id: vérifier
    retry: {max_attempts: 3}
    run: |
      echo "é {{ .Input.région }}"
      echo done
  - id: 公開
    when: [{path: vérifier.ok, equals: true}]
    retry: {max_attempts: 3}
    prompt: >
      Say {{ .Steps.vérifier.stdout }}
      again.
`;
const ONE_STEP = steps('id: a, call: x');
const WORKER = 'kind: worker\nname: w\nprovider: openai\nmodel_name: m\n';

async function loadFolder(files) {
  const { plans, problems } = await loadBlueprints([folderOf(files)]);
  return { names: plans.map(({ name }) => name), codes: problems.map(({ code }) => code) };
}

describe('a file as people save it loads as the clean one does', () => {
  test.each([
    ['a BOM', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['a BOM, then --- and CRLF', `\uFEFF---\n${CLEAN}`.replaceAll('\n', '\r\n')],
    ['CR alone', CLEAN.replaceAll('\n', '\r')],
    ['a comment, a directive and both document marks', `# notes\n%YAML 1.2\n---\n${CLEAN}...\n`],
    ['an old directive', `%YAML 1.1\n---\non: workflow_dispatch\n${CLEAN}`],
    ['a last ---', `${CLEAN}---\n# nothing more\n`],
    ['an unquoted version', CLEAN.replace('"1.10"', '1.10')],
    ['a list that is not indented', CLEAN.replace(/^ {2}/gm, '')],
    ['keys left empty', `description:\nenv:\n${CLEAN}    with:\n      # a: 1\n`],
    ['a tab after a colon', CLEAN.replace('name: ', 'name:\t')],
    ['an anchor', CLEAN.replace('retry: {', 'retry: &r {').replace('retry: {max_attempts: 3}', 'retry: *r')],
    [
      'merge keys, where a key of its own and then the first map win',
      `template: [&a {id: x, retry: {max_attempts: 3}}, &b {retry: {max_attempts: 9}}]\n` +
        CLEAN.replaceAll('retry: {max_attempts: 3}', '<<: [*a, *b]'),
    ],
  ])('%s', async (_, text) => expect(await planOf(text, {})).toEqual(await planOf(CLEAN)));

  test.each(['1.10', '1.0', '010', '2', '1e3', '2024-01-31', '1.2.3'])(
    'version %s stays as written',
    async (version) => {
      expect((await planOf(`version: ${version}\n${ONE_STEP}`)).version).toBe(version);
    },
  );

  test('words that old YAML took for booleans and dates stay text', async () => {
    const { a } = await stepsOf(steps('id: a, call: x, with: {country: NO, at: 12:30, day: 2024-01-31}'));
    expect(a.with).toEqual({ country: { value: 'NO' }, at: { value: '12:30' }, day: { value: '2024-01-31' } });
  });

  test('JSON, indented with tabs', async () => {
    const json = JSON.stringify({ steps: [{ id: 'a', call: 'x' }] }, null, '\t');
    expect(await planOf(json)).toEqual(await planOf(ONE_STEP));
  });

  test('the files that it names, in a folder with spaces and accents', async () => {
    const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
    const folder = folderOf({
      'mes sagas é/café.yml': steps(
        'id: a, prompt: 問い.j2, output_schema: s.json, policy: p.yml, compensation: u.yaml',
      ),
      'mes sagas é/prompts/問い.j2': saved('one\ntwo\n'),
      'mes sagas é/schemas/s.json': saved('{\n"type": "object"\n}'),
      'mes sagas é/policies/p.yml': saved('---\ncel: "true"\n'),
      'mes sagas é/compensations/u.yaml': saved('call: undo\n'),
    });
    const { plan } = await loadBlueprint(join(folder, 'mes sagas é/café.yml'));
    expect(plan.name).toBe('café');
    expect(plan.nodes[0].body[0]).toMatchObject({
      action: { prompt: { syntax: 'jinja', source: 'one\ntwo\n' } },
      outputSchema: { type: 'object' },
      policy: 'true',
      undo: { action: { name: 'undo' } },
    });
  });

  test('a problem is at the same line and column', async () => {
    const text = CLEAN.replace('vérifier.ok', 'verifier.ok');
    const { problems } = await load(`\uFEFF${text.replaceAll('\n', '\r\n')}`);
    expect(formatProblems(problems)).toBe(
      [
        'blueprint.yaml:10:19 error UNKNOWN_STEP',
        '  10 |     when: [{path: verifier.ok, equals: true}]',
        '                         ^^^^^^^^',
        '  No step is named "verifier". Did you mean "vérifier"?',
      ].join('\n'),
    );
  });
});

describe('a fault in a template is marked in the YAML', () => {
  test.each([
    ['plain', 'say {{ .Steps.nope }}', 3, 27],
    ['plain, over lines', 'say\n\n      this   {{ .Steps.nope }}', 5, 24],
    ['single quotes', `'it''s ''so''\n      {{ .Steps.nope }}'`, 4, 17],
    ['double quotes', '"\\"a\\"\\n\\t\\u00e9\\U0001F600\\x20\\\\ {{ .Steps.nope }}"', 3, 56],
    ['double quotes, with an escaped line end', '"a\\\n      \\ b {{ .Steps.nope }}"', 4, 21],
    ['literal', '|\n      😀 nope\n\n        {{ .Steps.nope }}', 6, 19],
    ['literal, with indicators and a comment', '|2- # nope\n        a\n      {{ .Steps.nope }}', 5, 17],
    ['folded', '>+\n\n      a\n      b {{ if 1 }}{{\n      .Steps.nope }}{{ end }}', 7, 14],
    ['with an anchor and a tag', '&p !!str "{{ .Steps.nope }}"', 3, 33],
  ])('%s', async (_, scalar, line, column) => {
    const { problems } = await load(`steps:\n  - id: a\n    prompt: ${scalar}\n`);
    expect(problems).toMatchObject([{ code: 'UNKNOWN_STEP', line, column, excerpt: { marked: 'nope' } }]);
  });

  test('and a fault in a named file is marked there', async () => {
    const { problems } = await load(steps('id: a, prompt: p.j2, with: {owner: x}'), { 'p.j2': 'Hi\n{{ ownr }}' });
    expect(problems).toMatchObject([
      { code: 'UNKNOWN_VARIABLE', file: expect.stringMatching(/p\.j2$/), line: 2, column: 4 },
    ]);
  });
});

describe('a bad file', () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `  - &a${n + 1} [${Array(9).fill(`*a${n}`)}]\n`).join('');
  const big = `# ${'x'.repeat(600 * KiB)}\n`;

  refuses([
    ['tabs', 'steps:\n\t- id: a\n', 'TAB_INDENT →', 'Use spaces'],
    ['a key given twice', 'steps:\n  - id: a\n    call: x\n    id: b\n', 'DUPLICATE_KEY id', 'start a new item'],
    ['an unquoted {{', 'steps:\n  - id: a\n    run: {{ .Input.x }} b\n', 'UNQUOTED_TEMPLATE {{', 'in quotes'],
    ['an unquoted ": "', 'steps:\n  - id: a\n    run: echo a: b\n', 'BAD_YAML e', 'Quote a value'],
    ['an unquoted "!"', 'steps:\n  - id: a\n    run: ! test -f x\n', 'BAD_YAML ! test -f x', 'as a tag'],
    ['an unquoted "*"', steps('id: a, call: x, with: {glob: *.ts }'), 'BAD_ALIAS *.ts', 'quote it'],
    ['an alias inside its anchor', `template: &a [*a]\n${ONE_STEP}`, 'BAD_ALIAS *a', 'never end'],
    ['a number that would change', steps('id: a, call: x, with: {zip: 01234}'), 'BAD_VALUE 01234', 'Quote it'],
    ['a no-break space after a key', `name:\u00a0a\n${ONE_STEP}`, 'BAD_YAML', 'no-break space'],
    ['a no-break space in an indent', `env:\n  \u00a0A: 1\n${ONE_STEP}`, 'BAD_YAML', 'no-break space'],
    ['a Markdown fence', `\`\`\`yaml\n${ONE_STEP}`, 'BAD_YAML ```', 'Markdown'],
    ['two documents', `${ONE_STEP}---\n${ONE_STEP}`, 'BAD_YAML ---', 'one document'],
    ['nothing', '# to do\n', 'NO_BLUEPRINT', 'empty'],
    ['an alias bomb', `template:\n  - &a0 x\n${bomb}${ONE_STEP}`, 'LIMIT_EXCEEDED *a5', 'Aliases expand'],
    ['deep nesting', `template: ${'['.repeat(100_000)}`, 'LIMIT_EXCEEDED [', '100 levels'],
    ['more than 1 MiB', `# ${'é'.repeat(MiB / 2)}\n${ONE_STEP}`, 'LIMIT_EXCEEDED', '1 MiB', {}],
    ['more than 1 MiB in all', big + steps('id: a, prompt: p.j2'), 'LIMIT_EXCEEDED p.j2', '1 MiB', { 'p.j2': big }],
    ['Latin-1', Buffer.from(CLEAN, 'latin1'), 'UNREADABLE_FILE', 'Save it as UTF-8', {}],
    ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), 'UNREADABLE_FILE', 'Save it as UTF-8', {}],
    [
      'a missing file',
      steps('id: a, prompt: triag.j2'),
      'FILE_NOT_FOUND triag.j2',
      '"triage.j2"',
      { 'prompts/triage.j2': 'a' },
    ],
  ]);

  test('a file outside the folder is never read: by "..", by its full path or by a link', async () => {
    const outer = folderOf({ 'private.j2': 'private', 'w.yaml': WORKER, 'in/own.j2': 'own' });
    const inner = join(outer, 'in');
    symlinkSync(join(outer, 'private.j2'), join(inner, 'link.j2'));
    symlinkSync(join(outer, 'w.yaml'), join(inner, 'w.yaml'));
    symlinkSync(outer, join(inner, 'prompts'));
    const codesOf = async (keys) => {
      const { problems } = await parseBlueprint(steps(`id: a, ${keys}`), { file: join(inner, 'saga.yaml') });
      return problems.map(({ code }) => code);
    };
    for (const name of ['../private.j2', join(outer, 'private.j2'), 'link.j2', 'private.j2', 'prompts/private.j2']) {
      expect([name, ...(await codesOf(`prompt: ${name}`))]).toEqual([name, 'OUTSIDE_FOLDER']);
    }
    expect(await codesOf('prompt: own.j2, worker: w')).toEqual(['UNKNOWN_WORKER']);
    expect(await codesOf('prompt: own.j2')).toEqual([]);
  });

  test('its text cannot drive the terminal that shows the problem', async () => {
    const { problems } = await load(`"\\e[2J\u202e": 1 # \u009b\n${ONE_STEP}`);
    expect(problems).toMatchObject([{ code: 'UNKNOWN_KEY' }]);
    expect(formatProblems(problems)).not.toMatch(/[^\n\P{Cc}]|\u202e/u);
  });

  test('its problems are cut off, and that is said', async () => {
    const marks = await marksOf(steps(...Array.from({ length: 999 }, (_, n) => `id: s${n}, call: x, nope: 1`)));
    expect(marks).toHaveLength(401);
    expect(marks.at(-1)).toBe('TOO_MANY_PROBLEMS');
  });
});

describe('a folder', () => {
  test('serves its top-level YAML files, but not manifests, hidden files or the files that they name', async () => {
    const files = {
      'a.yaml': steps('id: a, call: x, policy: limit.yaml'),
      'b.yml': ONE_STEP,
      'limit.yaml': 'cel: "true"',
      'w.yaml': WORKER,
      '.#a.yaml': '[',
      'notes.txt': '[',
      'old/c.yaml': '[',
    };
    expect(await loadFolder(files)).toEqual({ names: ['a', 'b'], codes: [] });
  });

  test('may be made of links into itself, as a mounted ConfigMap is', async () => {
    const folder = folderOf({ '..2030/a.yaml': steps('id: a, prompt: p.j2'), '..2030/p.j2': 'Hi' });
    symlinkSync('..2030', join(folder, '..data'));
    for (const name of ['a.yaml', 'p.j2']) symlinkSync(`..data/${name}`, join(folder, name));
    expect(await loadBlueprints([folder])).toMatchObject({ plans: [{ name: 'a' }], problems: [] });
  });

  test('keeps its good blueprints beside a bad one', async () => {
    expect(await loadFolder({ 'a.yaml': ONE_STEP, 'b.yaml': 'steps: 1' })).toEqual({
      names: ['a'],
      codes: ['BAD_VALUE'],
    });
  });

  test('may hold two versions of a name, but not one version twice', async () => {
    const version = (number) => `name: n\nversion: ${number}\n${ONE_STEP}`;
    const files = { 'a.yaml': version('1.1'), 'b.yaml': version('1.10'), 'c.yaml': version('1.1') };
    expect(await loadFolder(files)).toEqual({ names: ['n', 'n'], codes: ['DUPLICATE_VERSION'] });
  });

  test('that is empty or missing is a problem', async () => {
    const folder = folderOf({});
    mkdirSync(join(folder, 'empty'));
    const { problems } = await loadBlueprints([join(folder, 'empty'), join(folder, 'missing')]);
    expect(problems.map(({ code }) => code)).toEqual(['NO_BLUEPRINT', 'FILE_NOT_FOUND']);
  });
});

test('versions are ordered by their numbers, with a pre-release first', () => {
  const ordered = [null, '0.9', '1.2', 'v1.9', '1.10-rc.2', '1.10-rc.10', '1.10', '1.10.1', '2024-01-31'];
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
});
