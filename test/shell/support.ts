import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compileScript } from '../../src/blueprint/script';
import { Executor } from '../../src/execute';
import { renderScript } from '../../src/expr';

export const SHELLS = ['bash', 'sh'] as const;

export const workdir = realpathSync(mkdtempSync(join(tmpdir(), 'sagaloop-shell-')));
afterAll(() => rmSync(workdir, { recursive: true }));

function scopeOf(input) {
  return {
    input,
    steps: {},
    loops: {},
    saga: { id: 'saga-1', trace_id: 't', namespace: 'default', status: 'RUNNING' },
    step: { id: 's', name: 's', kind: 'commit', idempotency_key: 'key-1' },
    workdir,
    index: 7,
  };
}

export async function render(source, input = {}, shell: 'bash' | 'sh' = 'bash') {
  const { script, problems } = await compileScript(source, shell);
  expect({ source, problems }).toEqual({ source, problems: [] });
  return renderScript(JSON.parse(JSON.stringify(script)), scopeOf(input));
}

function execute(job, { signal = new AbortController().signal, options = {}, ...task } = {}) {
  return new Executor({ shell: true, workdir, ...options }).execute(
    { sagaId: 'saga-1', row: 'row[0]', seq: 0, attempt: 1, key: 'key-1', timeoutMs: 60_000, job, ...task },
    { signal, log: console },
  );
}

/** Loads, renders and runs a script, as a saga would. */
export async function run(source, { input = {}, shell = 'bash', parseJson = false, ...rest } = {}) {
  return execute({ kind: 'shell', shell, parseJson, script: await render(source, input, shell) }, rest);
}
