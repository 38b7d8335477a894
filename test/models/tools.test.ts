import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { call, converse, standIn, submit, together } from './model';
import { failed, isRunning, scratch, setEnv, until } from './support';

const TOOLS = ['bash', 'read', 'write', 'edit', 'grep', 'glob'];

/** A working directory, with a sibling whose name begins with its own. */
function project(files = {}) {
  const root = scratch();
  const workdir = join(root, 'work');
  const outside = join(root, 'work-other');
  mkdirSync(workdir);
  for (const [name, text] of Object.entries<any>({ ...files, '../work-other/private.txt': 'private' })) {
    mkdirSync(dirname(join(workdir, name)), { recursive: true });
    writeFileSync(join(workdir, name), text);
  }
  const talk = async (calls, more = {}) => {
    await standIn([together(...calls), submit({ ok: true })]);
    return converse({ tools: TOOLS }, { options: { shell: true, workdir }, ...more });
  };
  const use = async (...calls) =>
    (await talk(calls)).results.map(({ result, failed }) => (failed ? `! ${result}` : result));
  return { workdir, outside, talk, use, read: (name) => readFileSync(join(workdir, name), 'utf8') };
}

test('write and edit change exactly what was asked, and keep the mode', async () => {
  const { use, read, workdir } = project({ 'run.sh': '\ufeffa b b\r\n', latin: Buffer.from([0x61, 0xe9]) });
  execFileSync('chmod', ['775', join(workdir, 'run.sh')]);
  const results = await use(
    call('write', { path: 'new/deep/file', content: 'héllo' }),
    call('edit', { path: 'run.sh', old_string: 'b', new_string: 'c' }),
    call('edit', { path: 'run.sh', old_string: 'z', new_string: 'c' }),
    call('edit', { path: 'run.sh', old_string: 'a', new_string: "$& $'" }),
    call('edit', { path: 'run.sh', old_string: 'b', new_string: 'c', replace_all: true }),
    call('edit', { path: 'latin', old_string: 'a', new_string: 'b' }),
    call('write', { path: 'new', content: '' }),
  );
  expect(results).toEqual([
    'Wrote new/deep/file.',
    expect.stringMatching(/^! old_string is in run.sh 2 times/),
    expect.stringMatching(/^! old_string is not in run.sh/),
    'Made 1 change to run.sh.',
    'Made 2 changes to run.sh.',
    '! latin is not UTF-8 text',
    '! new is not a file',
  ]);
  expect([read('new/deep/file'), read('run.sh')]).toEqual(['héllo', "\ufeff$& $' c c\r\n"]);
  expect(statSync(join(workdir, 'run.sh')).mode & 0o777).toBe(0o775);
  expect(readdirSync(workdir).sort()).toEqual(['latin', 'new', 'run.sh']);
});

test('rows that edit one file at once lose no change', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const { workdir, read } = project({ list: names.join('') });
  const waiting = [...names];
  await standIn(async ({ turn }) => {
    if (turn > 0) return submit({ ok: true });
    const name = waiting.pop()!;
    await until(() => waiting.length === 0);
    return call('edit', { path: 'list', old_string: name, new_string: name.toUpperCase() });
  });
  await Promise.all(names.map(() => converse({ tools: TOOLS }, { options: { shell: true, workdir } })));
  expect(read('list')).toBe('ABCDEF');
});

test('read gives a long file in parts that join up, and never waits on a pipe', async () => {
  const text = `${'x'.repeat(99)}\n`.repeat(1000);
  const { use, workdir } = project({ long: text, short: 'a\nb\nc', empty: '' });
  execFileSync('mkfifo', [join(workdir, 'pipe')]);
  const [first, ...rest] = await use(
    call('read', { path: 'long' }),
    call('read', { path: 'short', offset: 2, limit: 1 }),
    call('read', { path: join(workdir, 'short') }),
    call('read', { path: 'empty' }),
    call('read', { path: 'pipe' }),
    call('read', { path: 'none' }),
  );
  expect(rest).toEqual([
    'b\n[The file has 3 lines. Read on with offset 3.]',
    'a\nb\nc',
    '',
    '! pipe is not a file',
    '! none does not exist',
  ]);
  const [, page, offset] = /^(.*)\[The file has 1000 lines. Read on with offset (\d+)\.\]$/s.exec(first)!;
  expect(page + (await use(call('read', { path: 'long', offset: Number(offset) })))[0]).toBe(text);
});

test('glob and grep find files and lines, and say what they left out', async () => {
  const { use } = project({
    'a.ts': 'one\nTwo',
    'src/b.ts': 'two',
    'src/deep/c+.js': `two\n${'a'.repeat(50)}!`,
    'node_modules/d.ts': 'two',
    binary: 'two\0',
    many: 'line\n'.repeat(300),
  });
  expect(
    await use(
      call('glob', { pattern: '*.ts' }),
      call('glob', { pattern: '**/*.{ts,js}' }),
      call('glob', { pattern: '*/[!a]+.j?', path: 'src' }),
      call('grep', { pattern: '(?i)^two', glob: '*.ts' }),
      call('grep', { pattern: 'two', path: 'src/b.ts' }),
      call('grep', { pattern: '^(a+)+$' }),
      call('grep', { pattern: '(' }),
      call('grep', { pattern: 'line' }),
    ),
  ).toEqual([
    'a.ts',
    'a.ts\nsrc/b.ts\nsrc/deep/c+.js',
    'src/deep/c+.js',
    'a.ts:2:Two\nsrc/b.ts:1:two',
    'src/b.ts:1:two',
    'Nothing matches.\n[Files not searched, being binary, too large or unreadable: 1]',
    expect.stringMatching(/^! not an RE2 pattern/),
    expect.stringMatching(/many:200:line\n\[Only the first 200/),
  ]);
});

test('no file tool leaves the working directory, by a path or by a link', async () => {
  const { use, workdir, outside } = project({ 'own.txt': 'own', '.git/config': '' });
  symlinkSync(outside, join(workdir, 'folder-link'));
  symlinkSync(join(outside, 'private.txt'), join(workdir, 'file-link'));
  symlinkSync(join(outside, 'new.txt'), join(workdir, 'broken-link'));
  symlinkSync('own.txt', join(workdir, 'inner-link'));
  const paths = [
    '../work-other/private.txt',
    join(outside, 'private.txt'),
    'folder-link/private.txt',
    'folder-link/a/b',
    'file-link',
    'broken-link',
    'broken-link/a',
    '..',
  ];
  const refused = await use(
    ...paths.flatMap((path) => [
      call('read', { path }),
      call('write', { path, content: 'x' }),
      call('edit', { path, old_string: 'private', new_string: 'x' }),
      call('grep', { path, pattern: '.' }),
      call('glob', { path, pattern: '**' }),
    ]),
  );
  expect(refused).toEqual(
    Array(40).fill(expect.stringMatching(/^! .* (outside the working directory|a broken link)$/)),
  );
  const searches = [
    call('grep', { pattern: 'private' }),
    call('glob', { pattern: '../**' }),
    call('glob', { pattern: '**' }),
  ];
  expect(await use(...searches, call('read', { path: 'inner-link' }))).toEqual([
    'Nothing matches.',
    'Nothing matches.',
    'own.txt',
    'own',
  ]);

  linkSync(join(outside, 'private.txt'), join(workdir, 'hard-link'));
  expect(
    await use(call('write', { path: 'hard-link', content: 'x' }), call('write', { path: '.git/config', content: 'x' })),
  ).toEqual(['Wrote hard-link.', expect.stringMatching(/^! .* belongs to git/)]);
  expect(readdirSync(outside)).toEqual(['private.txt']);
  expect(readFileSync(join(outside, 'private.txt'), 'utf8')).toBe('private');
});

test('a secret of several lines cannot be read a line at a time, or written over with its mask', async () => {
  setEnv({ PEM: 'first-line\nsecond-line' });
  const { talk, read } = project({ pem: 'first-line\nsecond-line\n' });
  const calls = [
    call('read', { path: 'pem', limit: 1 }),
    call('grep', { pattern: 'second' }),
    call('write', { path: 'pem', content: '***' }),
  ];
  const { results } = await talk(calls, { env: { PEM: [{ env: 'PEM' }] } });
  expect(results.map(({ result }) => result)).toEqual([
    '***\n',
    'Nothing matches.',
    expect.stringContaining('holds a secret'),
  ]);
  expect(read('pem')).toBe('first-line\nsecond-line\n');
});

test("bash has the clean environment of a script, and a non-zero exit is the model's to read", async () => {
  const { talk, workdir } = project();
  const command = 'echo "$PWD|$OPENAI_API_KEY|$MODE|$SAGA_ROW_ID"; echo oops >&2; exit 3';
  const { results, moves } = await talk([call('bash', { command })], { env: { MODE: ['fast'] } });
  expect(results[0].result).toBe(`exit code 3\nstdout:\n${workdir}||fast|row\n\nstderr:\noops\n`);
  expect(moves[1].wrote).toBe(true);
});

test('a command that floods or hangs is cut short, and the conversation goes on', async () => {
  const [flood, hang] = await project().use(
    call('bash', { command: 'seq 500000' }),
    call('bash', { command: 'sleep 60', timeout_seconds: 1 }),
  );
  expect(flood).toMatch(/^exit code 0\nstdout:\n1\n.*bytes omitted.*\n500000\n$/s);
  expect(hang).toBe('! it was stopped after 1 s');
});

test('an abort ends the whole command before the move resolves', async () => {
  const { talk, read } = project({ pid: '' });
  const stop = new AbortController();
  const talking = talk([call('bash', { command: 'sleep 60 & echo $! > pid; wait' })], { signal: stop.signal });
  const pid = await until(() => Number(read('pid')));
  stop.abort();
  expect((await talking).end).toMatchObject({ ...failed('unknown', /stopped/), wrote: true });
  expect(isRunning(pid)).toBe(false);
});
