import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { LIMITS, messageOf } from '../../plan';
import type { ProblemCode } from '../problem';

export interface Refusal {
  code: ProblemCode;
  message: string;
}

export const TOO_LARGE = 'A blueprint, with the files that it names, may hold 1 MiB. Pass large data as input.';

/** Offsets and values are then the same, whichever system saved the file. */
export function normalise(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

export function readText(file: string): string | Refusal {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) return { code: 'UNREADABLE_FILE', message: 'This is not a regular file. Name a file.' };
    if (stats.size > LIMITS.blueprintBytes) {
      return { code: 'LIMIT_EXCEEDED', message: `The file has ${stats.size} bytes. ${TOO_LARGE}` };
    }
    return normalise(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
  } catch (error) {
    return refusalOf(error);
  }
}

/** The top-level YAML files. Hidden ones belong to editors and other tools. */
export function listYaml(folder: string): string[] | Refusal {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && /^[^.].*\.ya?ml$/i.test(entry.name))
      .map(({ name }) => join(folder, name))
      .sort();
  } catch (error) {
    return refusalOf(error);
  }
}

/** The names in a folder, for a suggestion. */
export function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder)) ?? [];
}

export function kindOfPath(path: string): 'folder' | 'file' | undefined {
  const stats = attempt(() => statSync(path));
  return stats && (stats.isDirectory() ? 'folder' : 'file');
}

/** One name for a file, however it was reached. */
export function identityOf(path: string): string {
  return attempt(() => realpathSync(path)) ?? resolve(path);
}

/** Whether a path stays in a folder, both as it is written and once its links are followed. */
export function isInside(folder: string, path: string): boolean {
  const within = (outer: string, inner: string): boolean => {
    const way = relative(outer, inner);
    return way.split(sep)[0] !== '..' && !isAbsolute(way);
  };
  return within(folder, path) && (!kindOfPath(path) || within(identityOf(folder), identityOf(path)));
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function refusalOf(error: unknown): Refusal {
  switch ((error as NodeJS.ErrnoException).code) {
    case 'ENOENT':
    case 'ENOTDIR':
      return { code: 'FILE_NOT_FOUND', message: 'There is no such file or folder. Check the path.' };
    case 'ERR_ENCODING_INVALID_ENCODED_DATA':
      return { code: 'UNREADABLE_FILE', message: 'The file is not UTF-8 text. Save it as UTF-8.' };
    default:
      return { code: 'UNREADABLE_FILE', message: `It cannot be read: ${messageOf(error)}.` };
  }
}
