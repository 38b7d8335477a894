import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { folderOf, planOf, steps } from './support';

describe('a library is loaded only for a blueprint that needs it', () => {
  const root = join(__dirname, '../..');
  const program = join(folderOf({}), 'load.cjs');
  beforeAll(() => {
    const contents = `
      import { parseBlueprint } from './src/blueprint';
      parseBlueprint(process.argv[2]).then(({ problems }) => console.log(JSON.stringify([problems, Object.keys(require.cache)])));`;
    const options = { bundle: true, platform: 'node', packages: 'external', outfile: program };
    buildSync({ stdin: { contents, resolveDir: root }, ...options });
  });

  test.each([
    ['call: x, with: {a: {from: $.input.a}}, output_schema: {properties: {b: {type: string}}}', []],
    ['run: make test, when: [{path: input.a, exists: true}]', []],
    ['call: x, when: {cel: input.a > 1}', ['@marcbachmann/cel-js']],
    ['run: "echo {{ .Input.a }}"', ['unbash']],
  ])('%s', (keys, more) => {
    const env = { NODE_PATH: join(root, 'node_modules') };
    const stdout = execFileSync(process.execPath, [program, steps(`id: a, ${keys}`)], { env, encoding: 'utf8' });
    const [problems, files] = JSON.parse(stdout);
    const libraries = files.flatMap((file) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []);
    expect(problems).toEqual([]);
    expect(new Set(libraries)).toEqual(new Set(['yaml', 'zod', ...more]));
  });
});

test('loading 999 steps costs about ten times as much as 100, not a hundred', async () => {
  const step = (n) =>
    `id: s${n + 1}, needs: [s${n}], when: [{path: s${n}.ok, equals: true}], run: "echo {{ .Steps.s${n}.stdout }}", ` +
    `output_schema: {properties: {f${n}: {type: string}}}`;
  // Processor time, and the least of three, so that a busy machine does not count.
  const costOf = async (length) => {
    const text = steps('id: s0, run: "true"', ...Array.from({ length: length - 1 }, (_, n) => step(n)));
    let least = Infinity;
    for (let round = 0; round < 3; round++) {
      const before = process.cpuUsage();
      expect((await planOf(text)).nodes).toHaveLength(length);
      least = Math.min(least, process.cpuUsage(before).user);
    }
    return least;
  };
  const large = await costOf(999);
  expect(large / (await costOf(100))).toBeLessThan(35);
});
