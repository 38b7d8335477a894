import { resolve } from 'node:path';
import type { EnvPart, Task } from '../plan';
import { Mask } from './mask';

const INHERITED = ['PATH', 'HOME', 'USER', 'LANG', 'TZ', 'TMPDIR'];

/** A step's `env` and `workdir`, as they are on this worker. */
export interface Setting {
  env: Record<string, string>;
  /** Absolute. */
  workdir: string;
  mask: Mask;
}

/** Throws if a `${NAME}` is not set. */
export function resolveSetting({ env = {}, workdir = '.' }: Pick<Task, 'env' | 'workdir'>, root: string): Setting {
  const secrets: string[] = [];

  function read(name: string, part: EnvPart): string {
    if (typeof part === 'string') return part;
    const value = process.env[part.env];
    if (typeof value !== 'string') {
      throw new Error(`env ${name} reads \${${part.env}}, which is not set in the worker's environment`);
    }
    secrets.push(value);
    return value;
  }

  const entries = Object.entries(env).map(
    ([name, parts]) => [name, parts.map((part) => read(name, part)).join('')] as const,
  );
  return { env: Object.fromEntries(entries), workdir: resolve(root, workdir), mask: new Mask(secrets) };
}

/** All that a process started for a row can see. */
export function processEnv(
  { sagaId, row, key }: Pick<Task, 'sagaId' | 'row' | 'key'>,
  { env }: Setting,
): NodeJS.ProcessEnv {
  const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
  return { ...inherited, ...env, SAGA_ID: sagaId, SAGA_ROW_ID: row, SAGA_IDEMPOTENCY_KEY: key };
}
