import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { KiB, LIMITS } from '../../src/plan';
import { run, SHELLS, workdir } from './support';

const SECRET = 'p@ss "wörd" \\1';
const withSecret = { env: { TOKEN: [{ env: 'TEST_SECRET' }] } };
const bytes = (count, character = 'x') => `head -c ${count} /dev/zero | tr '\\0' '${character}'`;

beforeEach(() => jest.replaceProperty(process, 'env', { ...process.env, TEST_SECRET: SECRET }));
afterEach(() => jest.restoreAllMocks());

async function until(holds) {
  for (const deadline = Date.now() + 20_000; !holds(); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`it never held that ${holds}`);
  }
}

/** A zombie runs no more, and some containers never reap one. */
const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout);

/** A folder for a script that writes the ids of its processes to `pids`, and then makes `ready`. */
function nursery() {
  const folder = mkdtempSync(join(workdir, 'pids-'));
  const pids = async () => {
    await until(() => existsSync(join(folder, 'ready')));
    return readFileSync(join(folder, 'pids'), 'utf8').trim().split(/\s+/);
  };
  return { folder, pids };
}
const FAMILY = 'sleep 50 & echo $$ $! > pids; (sleep 50 & echo $! >> pids; : > ready; wait) & wait';

describe.each(SHELLS)('in %s', (shell) => {
  const sh = (source, options = {}) => run(source, { shell, ...options });

  test('both streams come back untrimmed, and a non-zero exit is a result', async () => {
    expect(await sh(`printf ' a\\n\\n'; echo é >&2; exit 3`)).toEqual({
      kind: 'completed',
      output: { ok: false, exitCode: 3, stdout: ' a\n\n', stderr: 'é\n' },
    });
  });

  test('-e is the only option, and there is no input to wait for', async () => {
    const { output } = await sh('false | true; echo "[$unset]"; cat; false; echo on');
    expect(output).toMatchObject({ exitCode: 1, stdout: '[]\n' });
  });

  test('a script sees the listed variables and its own, and nothing else of the worker', async () => {
    Object.assign(process.env, { HOME: '/home/w', USER: 'w', LANG: 'C', TZ: 'UTC', TMPDIR: workdir, BASH_ENV: '/x' });
    const { output } = await sh('env', { env: { MODE: ['a b'], TZ: ['CET'], SAGA_ID: ['forged'] } });
    const lines = output.stdout.split('\n').filter((line) => line && !/^(PWD|SHLVL|_)=/.test(line));
    expect(lines.sort()).toEqual([
      'HOME=/home/w',
      'LANG=C',
      'MODE=a b',
      `PATH=${process.env.PATH}`,
      'SAGA_ID=saga-1',
      'SAGA_IDEMPOTENCY_KEY=key-1',
      'SAGA_ROW_ID=row[0]',
      `TMPDIR=${workdir}`,
      'TZ=CET',
      'USER=w',
    ]);
  });

  test('${NAME} reaches the script whole, and is masked in both streams', async () => {
    const source = '[ "$TOKEN" = {{ .Input.v }} ]; printf "a%sb" "$TOKEN"; printf %s "$TOKEN" >&2';
    const { output } = await sh(source, { ...withSecret, input: { v: SECRET } });
    expect(output).toEqual({ ok: true, exitCode: 0, stdout: 'a***b', stderr: '***' });
  });

  test('a stop ends the whole group before it is reported, and keeps what was printed', async () => {
    const { folder, pids } = nursery();
    const controller = new AbortController();
    const outcome = sh(`echo began; ${FAMILY}`, { workdir: folder, signal: controller.signal });
    const started = await pids();
    expect(started.map(isRunning)).toEqual([true, true, true]);
    controller.abort();
    expect(await outcome).toMatchObject({ kind: 'failed', effect: 'unknown', output: { stdout: 'began\n' } });
    expect(started.filter(isRunning)).toEqual([]);
  });

  test('a script killed from elsewhere may have taken effect, and takes its children with it', async () => {
    const { folder, pids } = nursery();
    const outcome = sh(FAMILY, { workdir: folder });
    const started = await pids();
    process.kill(Number(started[0]), 'SIGKILL');
    expect(await outcome).toMatchObject({ effect: 'unknown', error: { message: expect.stringContaining('SIGKILL') } });
    expect(started.filter(isRunning)).toEqual([]);
  });
});

describe('stopping', () => {
  test.each([
    ['may clean up', `trap 'echo cleaned; exit 0' TERM`, 'cleaned\n'],
    ['is killed if it will not end', `trap '' TERM`, ''],
  ])('a script that is stopped %s', async (_, trap, stdout) => {
    const { folder, pids } = nursery();
    const controller = new AbortController();
    const outcome = run(`${trap}; ${FAMILY}`, { workdir: folder, signal: controller.signal });
    const started = await pids();
    controller.abort();
    expect(await outcome).toMatchObject({ kind: 'failed', effect: 'unknown', output: { stdout } });
    expect(started.filter(isRunning)).toEqual([]);
  });

  test('a background child that holds the output open does not hold up the step, and is ended', async () => {
    const { output } = await run('sleep 500 & printf $!');
    expect(output.ok).toBe(true);
    expect(isRunning(output.stdout)).toBe(false);
  });

  test('a background child that lets go of the output lives on', async () => {
    const { output } = await run('sleep 50 > /dev/null 2>&1 & printf $!');
    expect(isRunning(output.stdout)).toBe(true);
    process.kill(Number(output.stdout));
  });
});

describe('a worker process', () => {
  const program = join(workdir, 'worker.cjs');
  beforeAll(() => {
    const contents = `
      import { resolveSetting } from './env';
      import { runShell } from './shell';
      const job = { kind: 'shell', shell: 'bash', script: { parts: [process.argv[2], ' ', ['bare', 'value']] } };
      runShell({}, job, resolveSetting({}, process.cwd()), new AbortController().signal)
        .then(({ output }) => process.stdout.write(output.stdout));`;
    const stdin = { contents, resolveDir: join(__dirname, '../../src/execute') };
    buildSync({ stdin, bundle: true, platform: 'node', outfile: program });
  });

  test('leaves no script running when it is killed with SIGKILL', async () => {
    const { folder, pids } = nursery();
    const worker = spawn(process.execPath, [program, `trap '' TERM HUP; sleep 0.2; ${FAMILY}; :`], { cwd: folder });
    const started = await pids();
    expect(started.map(isRunning)).toEqual([true, true, true]);
    worker.kill('SIGKILL');
    await once(worker, 'exit');
    await until(() => !started.some(isRunning));
  });

  test('keeps no value in a file that has a name, and ends by itself once its scripts have', () => {
    const env = { ...process.env, TMPDIR: mkdtempSync(join(workdir, 'tmp-')) };
    const options = { env, encoding: 'utf8', timeout: 30_000 };
    expect(execFileSync(process.execPath, [program, 'ls -A "$TMPDIR"; echo'], options)).toBe('value\n');
  });
});

describe('a script that cannot start has had no effect', () => {
  test.each([
    ['an unset ${NAME}', { env: { A: [{ env: 'TEST_UNSET' }] } }, 'env A reads ${TEST_UNSET}, which is not set'],
    ['a missing workdir', { workdir: 'nowhere' }, 'nowhere is not a directory'],
    ['a file for a workdir', { workdir: __filename }, 'is not a directory'],
    ['no shell on its PATH', { env: { PATH: ['/nowhere'] } }, 'bash was not found'],
    ['a NUL in a variable', { env: { A: ['a\0', { env: 'TEST_SECRET' }] } }, 'env A holds a NUL character'],
    ['too large an environment', { env: { A: ['x'.repeat(4096 * KiB)] } }, 'larger than the system allows'],
    ['a stop that came first', { signal: AbortSignal.abort() }, 'stopped before it began'],
  ])('%s', async (_, options, message) => {
    expect(await run(`: > ${workdir}/ran`, options)).toEqual({
      kind: 'failed',
      effect: 'none',
      error: { code: 'STEP_FAILED', message: expect.stringContaining(message) },
    });
    expect(existsSync(join(workdir, 'ran'))).toBe(false);
  });
});

test("a workdir starts at the worker's own", async () => {
  mkdirSync(join(workdir, 'é dir'));
  expect((await run('pwd')).output.stdout).toBe(`${workdir}\n`);
  expect((await run('pwd', { workdir: 'é dir' })).output.stdout).toBe(`${workdir}/é dir\n`);
  expect((await run('pwd', { workdir: '/' })).output.stdout).toBe('/\n');
});

test('scripts that run at once each get their own values', async () => {
  const values = Array.from({ length: 20 }, (_, n) => `value ${n}`);
  const outcomes = await Promise.all(values.map((v) => run('printf %s {{ .Input.v }}', { input: { v } })));
  expect(outcomes.map(({ output }) => output.stdout)).toEqual(values);
});

describe('output limits', () => {
  const limit = LIMITS.streamBytes;

  test('a stream of exactly 256 KiB is whole', async () => {
    expect((await run(bytes(limit))).output).toEqual({ ok: true, exitCode: 0, stdout: 'x'.repeat(limit), stderr: '' });
  });

  test.each([
    ['stdout', limit + 1, ''],
    ['stderr', 20_000_000, '>&2'],
  ])('a longer %s keeps its head and tail, and counts the rest', async (stream, size, redirect) => {
    const { output } = await run(`{ printf head; ${bytes(size - 8)}; printf tail; } ${redirect}`);
    const [, head, omitted, tail] = /^(headx+)\n\[… (\d+) bytes omitted …\]\n(x+tail)$/.exec(output[stream]);
    expect(head.length + Number(omitted) + tail.length).toBe(size);
    expect(Buffer.byteLength(output[stream])).toBeLessThanOrEqual(limit);
    expect(output).toMatchObject({ ok: true, truncated: true });
  });

  test('no character is cut in two', async () => {
    const { output } = await run('printf a%sb {{ .Input.v }}', { input: { v: '😀'.repeat(100_000) } });
    expect(output.stdout).toMatch(/^a😀+\n.*\n😀+b$/u);
  });

  test('binary output is cut further, so that the row still fits', async () => {
    const outcome = await run(`head -c ${limit} /dev/zero; head -c ${limit} /dev/zero >&2`);
    expect(outcome).toMatchObject({ kind: 'completed', output: { ok: true, truncated: true } });
    expect(JSON.stringify(outcome.output).length).toBeLessThanOrEqual(LIMITS.valueBytes);
  });
});

describe('masking', () => {
  test('no part of a secret shows where the output is cut', async () => {
    const { output } = await run('for i in $(seq 30000); do printf "%s." "$TOKEN"; done', withSecret);
    expect(output.stdout).toMatch(/^[*.]+\n\[… \d+ bytes omitted …\]\n[*.]+$/);
  });

  test('a secret is masked when it comes in two writes, or without its last newline', async () => {
    process.env.TEST_SECRET = 'abcdef\n';
    expect((await run('printf abc; sleep 0.05; printf def.', withSecret)).output.stdout).toBe('***.');
  });

  test('an empty variable is set, and masks nothing', async () => {
    process.env.TEST_SECRET = '';
    expect((await run('echo "a${TOKEN?}b"', withSecret)).output.stdout).toBe('ab\n');
  });

  test('a secret is masked in parsed fields, keys and numbers', async () => {
    process.env.TEST_PIN = '482916';
    const env = { ...withSecret.env, PIN: [{ env: 'TEST_PIN' }] };
    const v = JSON.stringify({ list: [`a ${SECRET}`], [SECRET]: 1, pin: 482916 });
    const { output } = await run('printf %s {{ .Input.v }}', { env, input: { v }, parseJson: true });
    expect(output).toMatchObject({ list: ['a ***'], '***': 1, pin: '***' });
    expect(output.stdout).toBe('{"list":["a ***"],"***":1,"pin":***}');
  });

  test('a secret is masked in an error', async () => {
    const unparsed = await run('printf %s "$TOKEN"', { ...withSecret, parseJson: true });
    expect(unparsed.error.message).toContain('it is "***"');
  });
});

describe('parse: json', () => {
  const parse = (v, rest = '', options = {}) =>
    run(`printf %s {{ .Input.v }}; ${rest}`, { input: { v }, parseJson: true, ...options });

  test("adds the object's fields, which cannot replace the step's own", async () => {
    const stdout = '{"n": 1, "list": [null], "ok": false, "exitCode": 9, "stderr": "x"}\n';
    expect((await parse(stdout)).output).toEqual({ n: 1, list: [null], ok: true, exitCode: 0, stdout, stderr: '' });
  });

  test('keeps the digits of a number that would be rounded', async () => {
    const { output } = await parse('{"id": 9007199254740993, "s": "a\\" 9007199254740993", "f": 1.5e3, "far": 1e999}');
    expect(output).toMatchObject({ id: '9007199254740993', s: 'a" 9007199254740993', f: 1500, far: '1e999' });
  });

  test.each([
    ['nothing', '', 'OUTPUT_INVALID'],
    ['text', 'done', 'OUTPUT_INVALID'],
    ['a list', '[1]', 'OUTPUT_INVALID'],
    ['two objects', '{}\n{}', 'OUTPUT_INVALID'],
    ['nesting too deep to store', `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 'OUTPUT_INVALID'],
    ['more than 256 KiB', JSON.stringify({ a: 'x'.repeat(LIMITS.streamBytes) }), 'PAYLOAD_TOO_LARGE'],
  ])('refuses %s, as a step that ran', async (_, stdout, code) => {
    const { kind, effect, error, output } = await parse(stdout);
    expect([kind, effect, error.code, output.ok]).toEqual(['failed', 'refused', code, true]);
  });

  test('a script that fails is reported by its exit code, with any fields that it did print', async () => {
    expect(await parse('oops', 'exit 2')).toMatchObject({ kind: 'completed', output: { exitCode: 2, stdout: 'oops' } });
    expect((await parse('{"left": 4}', 'exit 1')).output).toMatchObject({ ok: false, left: 4 });
  });

  test('output_schema is held against the fields', async () => {
    const outputSchema = { required: ['n'], properties: { n: { type: 'integer' } } };
    expect((await parse('{"n": 1}', '', { outputSchema })).kind).toBe('completed');
    expect(await parse('{"n": "1"}', '', { outputSchema })).toMatchObject({ error: { code: 'OUTPUT_INVALID' } });
  });
});
