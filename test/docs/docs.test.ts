import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import { formatProblems, loadBlueprint } from '../../src/blueprint';
import { ERROR_CODES } from '../../src/plan';
import { startEmbeddedServer } from '../../src/worker/embedded';

const ROOT = join(__dirname, '../..');
const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const FENCED = /^```(\w*)\n([^]*?)^```/gm;

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const node = (args, options = {}) => promisify(execFile)(process.execPath, args, options);

/** A user's project, with the built package installed, and each page's blocks in a folder of their own. */
const project = mkdtempSync(join(tmpdir(), 'sagaloop-docs-'));
afterAll(() => rmSync(project, { recursive: true, force: true }));
mkdirSync(join(project, 'node_modules'));
symlinkSync(ROOT, join(project, 'node_modules/sagaloop'));
for (const scope of ['@temporalio', '@types', '@opentelemetry', '@ai-sdk']) {
  symlinkSync(join(ROOT, 'node_modules', scope), join(project, 'node_modules', scope));
}
writeFileSync(join(project, 'package.json'), '{"type": "module"}');

const blocks = PAGES.flatMap((page) =>
  [...read(page).matchAll(FENCED)].map(([, language, text], at) => {
    const name =
      /^(?:#|\/\/) ([\w/.-]+\.\w+)\n/.exec(text)?.[1] ??
      `block-${at}.${language === 'yaml' || language === 'ts' ? language : 'txt'}`;
    const file = join(project, page, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return { page, language, text, name, file };
  }),
);
const written = (language) => blocks.filter((block) => block.language === language);

test.each(written('yaml'))('$name of $page is a valid blueprint', async ({ file }) => {
  const { problems } = await loadBlueprint(file);
  expect(problems.some(({ severity }) => severity === 'error') ? formatProblems(problems) : '').toBe('');
});

test('the TypeScript passes a strict check against the package’s types', async () => {
  const flags = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'es2025',
    '--types',
    'node',
  ];
  const files = written('ts').map(({ file }) => file);
  const { stdout } = await node([join(ROOT, 'node_modules/.bin/tsc'), ...flags, ...files], { cwd: project }).catch(
    (failure) => failure,
  );
  expect([files.length > 0, stdout]).toEqual([true, '']);
}, 120_000);

test.each([...new Set(written('ts').map(({ page }) => page))])('the TypeScript of %s runs', async (page) => {
  const cwd = join(project, page);
  const server = await startEmbeddedServer({ dataDir: cwd });
  const options = { cwd, env: { ...process.env, TEMPORAL_ADDRESS: server.address }, timeout: 45_000 };
  const workers = [];
  let printed = '';
  try {
    for (const { file, name, text } of written('ts').filter((block) => block.page === page)) {
      writeFileSync(`${file}.js`, transformSync(text, { loader: 'ts' }).code);
      if (name === 'worker.ts') workers.push(spawn(process.execPath, [`${file}.js`], { ...options, stdio: 'ignore' }));
      else printed += (await node([`${file}.js`], options)).stdout;
    }
    expect(workers.map(({ exitCode }) => exitCode)).toEqual(workers.map(() => null));
    if (page === 'README.md') expect(printed).toMatch(/AWAITING_HUMAN\n[^]*COMPLETED\n$/);
  } finally {
    await Promise.all(workers.map((worker) => worker.kill('SIGKILL') && once(worker, 'exit')));
    await server.stop();
  }
});

test('every command and flag that is shown exists', async () => {
  const shown = new Map();
  for (const { text } of written('sh')) {
    for (const [, command, rest] of text.replaceAll('\\\n', ' ').matchAll(/^(?:npx )?sagaloop ([a-z-]+)([^#|\n]*)/gm)) {
      shown.set(command, [...(shown.get(command) ?? []), ...(rest.match(/(?<= )--[a-z-]+/g) ?? [])]);
    }
  }
  expect(shown.size).toBeGreaterThan(5);
  for (const [command, flags] of shown) {
    const { stdout } = await node([join(ROOT, 'dist/cli.js'), command, '--help']);
    for (const word of [`sagaloop ${command}`, ...flags]) expect(stdout).toContain(word);
  }
});

test.each(PAGES)('every link of %s leads somewhere', (page) => {
  const anchorsOf = (target) =>
    [
      ...read(target)
        .replace(FENCED, '')
        .matchAll(/^#+ (.*)/gm),
    ].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = [
    ...read(page)
      .replace(FENCED, '')
      .replace(/`[^`\n]*`/g, 'code')
      .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
  ];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README leads to every page, and every error code is explained', () => {
  expect(PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
  expect(ERROR_CODES.filter((code) => !read('docs/errors.md').includes(`| \`${code}\``))).toEqual([]);
});
