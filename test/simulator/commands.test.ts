import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, ROOT } from './support';

const FILES = {
  'trip.yaml': `
input_schema: { type: object, required: [cities], properties: { cities: { type: array }, note: { type: string } } }
steps:
  - { id: quote, run: 'touch touched; echo {{ .Input.note }}' }
  - id: book
    foreach: input.cities
    max_iterations: 5
    call: book
    with: { city: { from: $.item } }
    compensation: { call: cancel, with: { booking: { from: $.output.booking } } }
  - id: pay
    when: [{ path: quote.stdout, equals: ok }]
    requires_approval: true
    approvers: [lee, 'role:finance']
    approval_timeout_seconds: 7200
    prompt: "Pay for {{ .Steps.book.count }}.\\nBe brief."
    max_turns: 2
`,
  'slow.yaml': 'book[1]: { timeout: true }\n',
  'typo.yaml': 'bok: {}\n',
  'tabs.yaml': 'book:\n\terror: x\n',
  'loaded.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));",
};
const cwd = folderWith(FILES);
const CITIES = '{"cities": ["Oslo", "Rome"]}';

function node(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
  return { status, stdout, stderr };
}
const cli = (...args) => node(join(ROOT, 'dist/cli.js'), ...args);

test('a dry run shows each step, the people, the lasting effects and the worst case, and touches nothing', () => {
  expect(cli('dryrun', 'trip.yaml')).toEqual({
    status: 0,
    stderr: '',
    stdout: `trip: a dry run. Nothing runs, and ‹this› is a value not yet known.

quote  runs a script
  run      │ touch touched; echo '‹input.note›'

book  foreach input.cities
  rows     book[0]  (the list's length is not yet known: supposed 1, of at most 5)

  book[0]  calls book
    with     city = ‹input.cities[0]›
    undo     calls cancel
             with     booking = ‹book[0].booking›

pay  asks a model
  when     quote.stdout = "ok"  (supposed to hold)
  approval lee or role:finance, within 2 hours
  prompt   │ Pay for ‹.Steps.book.count›.
           │ Be brief.

People are asked
  pay  approval before it runs  from lee or role:finance, within 2 hours

No undo: any effect of these stays if the saga fails
  quote  runs a script

At worst
  7 rows, 2 model turns, about 59 Temporal actions

If each step ends as supposed, the saga completes.
`,
  });
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(FILES).sort());
});

test("--fail prints the undo order, with each undo's arguments", () => {
  const { status, stdout } = cli('dryrun', 'trip.yaml', '--input', CITIES, '--fail', 'pay');
  expect(status).toBe(0);
  expect(stdout).toContain(`Undo, in this order
  1. book[1]  calls cancel
     with     booking = ‹book[1].booking›
  2. book[0]  calls cancel
     with     booking = ‹book[0].booking›

Ran, and has no undo
  quote
`);
});

test('--outcomes walks the branch, and a saga that fails exits 1', () => {
  const { status, stdout } = cli('dryrun', 'trip.yaml', '--outcomes', 'slow.yaml', '--json');
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { error: { code: 'STEP_TIMED_OUT' }, undo: ['book[1]', 'book[0]'] },
  ]);
});

test('--check-undo names the row and the argument, and exits 1', () => {
  const { status, stdout } = cli('dryrun', 'trip.yaml', '--input', CITIES, '--check-undo');
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /book\[0\] and 1 more row\n {2}If it times out.*\n {4}with.booking {2}\$.output.booking is null/,
  );
});

test.each([
  [['--input', '{}'], "must have required property 'cities'"],
  [['--outcomes', 'typo.yaml'], 'Did you mean "book"?'],
  [['--outcomes', 'tabs.yaml'], 'tabs.yaml:2:1 error TAB_INDENT'],
  [['--outcomes', 'none.yaml'], 'There is no such file'],
  [['--fail', 'book[5]'], 'the iterations of "book" end at [4]'],
  [['--fail', 'pay', '--check-undo'], 'cannot be used with'],
])('%j is bad usage', (flags, message) => {
  expect(cli('dryrun', 'trip.yaml', ...flags)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('a value can neither command the terminal nor pass for a line of the report', () => {
  const value = '\u001b[2J\u009b\r\u202e\nAt worst';
  const { stdout } = cli('dryrun', 'trip.yaml', '--input', JSON.stringify({ cities: [value], note: value }));
  expect(stdout).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}/u);
  expect(stdout.match(/^\s*At worst/gm)).toHaveLength(1);
});

test.each(['validate', 'dryrun', 'graph'])('%s loads neither Temporal nor a model library', (command) => {
  const { status, stderr } = node('-r', './loaded.cjs', join(ROOT, 'dist/cli.js'), command, 'trip.yaml');
  expect([status, stderr]).toEqual([0, expect.stringContaining('dist/main.js')]);
  expect(stderr).not.toMatch(/node_modules\/(@temporalio|@ai-sdk|ai|@modelcontextprotocol|@pydantic)\//);
});

test('graph prints Mermaid, bare or as JSON', () => {
  const { stdout } = cli('graph', 'trip.yaml');
  expect(stdout).toMatch(/^flowchart TD\n/);
  expect(JSON.parse(cli('graph', 'trip.yaml', '--json').stdout)).toEqual({ mermaid: stdout.trimEnd() });
});

test('sagaloop/testing works under jest with no configuration', () => {
  const project = folderWith({
    'package.json': '{}',
    'greet.j2': 'Greet {{ name }}',
    'all.yaml': `
input_schema: { properties: { names: { default: [Ada] } } }
steps:
  - { id: echo, run: 'echo {{ .Input.names }}', when: { cel: 'input.names[0].matches("^A")' } }
  - { id: greet, prompt: greet.j2, with: { name: { from: '$.input.names[?@ != "x"]' } } }
  - { id: ask, prompt: Say hello, model: mine, agent-adapter: simple }
  - { id: send, call: send, requires_approval: true, with: { text: { from: $.steps.greet.output.data.text } } }`,
    'all.test.js': `
const { simulate } = require('sagaloop/testing');
test('runs', async () => {
  const send = jest.fn();
  const reply = { content: [{ type: 'text', text: '{"said":"hello"}' }], finishReason: { unified: 'stop' }, usage: { inputTokens: {}, outputTokens: {} } };
  const mine = { specificationVersion: 'v4', provider: 'mine', modelId: 'small', doGenerate: jest.fn(async () => reply) };
  const options = { shell: true, models: { mine }, handlers: { send }, outcomes: { greet: { output: { text: 'hi' } } }, decisions: { send: 'approve' } };
  expect((await simulate('all.yaml', options)).ran).toEqual(['echo', 'greet', 'ask', 'send']);
  expect(mine.doGenerate).toHaveBeenCalledTimes(1);
  expect(send.mock.calls[0][0]).toEqual({ text: 'hi' });
});`,
  });
  // Jest would transform a linked package, and leaves an installed one as it is.
  const installed = join(project, 'node_modules/sagaloop');
  mkdirSync(join(installed, 'dist'), { recursive: true });
  for (const file of ['package.json', 'dist/testing.js']) copyFileSync(join(ROOT, file), join(installed, file));
  symlinkSync(join(ROOT, 'node_modules'), join(installed, 'node_modules'));

  const { status, stderr } = spawnSync(process.execPath, [join(ROOT, 'node_modules/jest/bin/jest.js')], {
    cwd: project,
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([0, expect.stringContaining('1 passed')]);
});

test('docs/testing.md shows what the commands print', () => {
  const page = readFileSync(join(ROOT, 'docs/testing.md'), 'utf8');
  const folder = folderWith({ 'trip.yaml': /```yaml\n(.*?)```/s.exec(page)[1] });
  const sessions = [...page.matchAll(/```console\n\$ sagaloop (.*?)\n(.*?)```/gs)];
  expect(sessions).toHaveLength(3);
  for (const [, line, output] of sessions) {
    const args = line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ''));
    expect(cli(...args.with(1, join(folder, args[1]))).stdout).toBe(output);
  }
});
