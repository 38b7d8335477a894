import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { COMMANDS } from '../../src/cli/commands';
import { disarm } from '../../src/cli/text';
import { commandLine } from '../../src/cli/views/suggest';
import { EMBEDDED, folders, freePort, ROOT } from './support';

const folder = folders();
const FILES = {
  'ok.yaml': 'input_schema: {type: object, properties: {n: {type: integer}}}\nsteps: [{id: a, run: touch ran}]',
  'broken.yaml': 'steps: [{id: a, rnu: touch ran}]',
  'activity.yaml': 'steps: [{id: a, activity: pay}]',
  'throws.mjs': 'throw new Error("no database");',
  'named.mjs': 'export const pay = () => {};',
  'codec.mjs': 'export default { encode: async (p) => p, decode: async (p) => p };',
};

test.each([
  ['rn ok.yaml', /unknown command 'rn'.*Did you mean run/s],
  ['run missing.yaml', /missing\.yaml/],
  ['run broken.yaml', /broken\.yaml:1:17 error UNKNOWN_KEY/],
  ['run activity.yaml', /Give it the task_queue/],
  ['run ok.yaml --input {n:1}', /--input is not JSON/],
  ['run ok.yaml --input {"n":"one"}', /input\.n must be integer/],
  ['run ok.yaml --id x --input @none.json', /Cannot read --input @none\.json/],
  ['run ok.yaml --handlers throws.mjs', /throws\.mjs cannot be loaded: no database/],
  ['run ok.yaml --handlers named.mjs', /must have a default export/],
  ['run ok.yaml --data-converter codec.mjs', /must export a Temporal data converter/],
  ['run ok.yaml --workdir nowhere', /no such folder/],
  ['run ok.yaml --notify-url hooks/s3cret', /^error: --notify-url must be an http\(s\) URL\.\n$/],
  ['run ok.yaml --address http://localhost:1', /not an address/],
  ['run ok.yaml --address=', /must not be empty/],
  ['run ok.yaml --profile prod', /'prod' not found/],
  ['run ok.yaml --namespace prod', /but no server/],
  ['run ok.yaml --data-dir ok.yaml', /is a file/],
  ['run ok.yaml --resume', /need the --id/],
  ['list --status DONE', /must be one of RUNNING/],
  ['web --oidc-issuer https://localhost', /needs --public-url/],
])('%s exits with 2 and one clear message, and has no effect', async (line, message) => {
  const here = folder(FILES, EMBEDDED);
  const { code, stdout, stderr } = await here.run(...line.split(' '));
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([code, stdout, here.has('ran'), here.has('.sagaloop')]).toEqual([2, '', false, false]);
});

test('with --json, an error is the one value on stdout, even if the line cannot be parsed', async () => {
  expect(await folder().json('show')).toEqual({
    code: 2,
    json: { error: { code: 'BAD_USAGE', message: expect.stringContaining("argument 'id'") } },
  });
});

test('validate reports the problems of every file, with their places', async () => {
  const { code, json } = await folder(FILES).json('validate', '.');
  expect([code, json.ok]).toEqual([2, false]);
  expect(json.problems).toContainEqual(expect.objectContaining({ file: 'broken.yaml', line: 1, column: 17 }));
});

test('looking in a folder where nothing has run starts no server there', async () => {
  const here = folder({}, EMBEDDED);
  const { code, stderr } = await here.run('list');
  expect(stderr).toMatch(/No saga has run in \.sagaloop/);
  expect([code, here.has('.sagaloop')]).toEqual([1, false]);
});

test('a server that is not there is exit 1, for a client and for a worker', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const here = folder(FILES, { TEMPORAL_ADDRESS: address });
  for (const { code, stderr } of await Promise.all([here.run('list'), here.run('worker', '--blueprints', 'ok.yaml')])) {
    expect(stderr).toContain(`error: Cannot reach Temporal at ${address}: nothing listens there.`);
    expect(code).toBe(1);
  }
});

test("a profile of Temporal's configuration names the server and the namespace", async () => {
  const toml = `[profile.prod]\naddress = "${process.env.SAGALOOP_TEST_ADDRESS}"\nnamespace = "payments"`;
  const { code, stderr } = await folder({ 'temporal.toml': toml }, EMBEDDED).run('list', '--profile', 'prod');
  expect(stderr).toBe(`error: Temporal at ${process.env.SAGALOOP_TEST_ADDRESS} has no namespace "payments".\n`);
  expect(code).toBe(1);
});

test('init links the shipped schema, and overwrites nothing', async () => {
  const here = folder();
  expect((await here.run('init', 'my sagas')).stdout).toContain("sagaloop run 'my sagas/hello.yaml'");
  const link = decodeURI(/\$schema=(.*)/.exec(here.read('my sagas/hello.yaml'))[1]);
  expect(resolve(here.dir, 'my sagas', link)).toBe(join(ROOT, 'dist/blueprint.schema.json'));
  expect(existsSync(resolve(here.dir, 'my sagas', link))).toBe(true);

  here.write('my sagas/hello.yaml', 'mine');
  expect([(await here.run('init', 'my sagas')).code, here.read('my sagas/hello.yaml')]).toEqual([1, 'mine']);
});

test('a suggested command gives the shell back exactly its words', () => {
  const words = ['a[0]', "it's", '$(touch x)', '`x`', '~', '*', 'a b', '', '=x', 'line\nbreak'];
  const line = commandLine(words).replace(/^.*?sagaloop/, "printf '%s\\0'");
  expect(execFileSync('sh', ['-c', line], { encoding: 'utf8' }).split('\0').slice(0, -1)).toEqual(words);
});

test('what a terminal would obey is spelt out, and JSON keeps its meaning', () => {
  const text = 'a\x1b[2J\x9b1m\r\x07\u202e\x7f\tb';
  expect(disarm(text)).toBe('a\\u001b[2J\\u009b1m\\u000d\\u0007\\u202e\\u007f\tb');
  expect(JSON.parse(disarm(JSON.stringify(text)))).toBe(text);
});

test('the manual names every command and option', () => {
  const manual = ['cli', 'deploying', 'monitoring', 'testing', 'web']
    .map((page) => readFileSync(join(ROOT, `docs/${page}.md`), 'utf8'))
    .join();
  const names = Object.values(COMMANDS)
    .flat()
    .flatMap((command) => [`\`${command.name()}`, ...command.options.map(({ long }) => long)]);
  expect([...new Set(names)].filter((name) => !manual.includes(name))).toEqual([]);
});
