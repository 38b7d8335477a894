import { randomUUID } from 'node:crypto';
import {
  access,
  chmod,
  chown,
  constants,
  lstat,
  mkdir,
  readdir,
  readFile,
  realpath,
  rename,
  rm,
  stat,
  writeFile,
} from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { MiB } from '../../plan';

const LARGEST_FILE = 8 * MiB;
const NOT_SEARCHED = new Set(['.git', 'node_modules']);

/** A path inside the working directory, with every link in it followed. */
export interface Place {
  real: string;
  /** From the working directory. */
  name: string;
}

/** Throws if the path leads out of the working directory. It need not exist. */
export async function locate(workdir: string, path: string): Promise<Place> {
  const root = await realpath(workdir);
  const real = await followLinks(resolve(root, path));
  if (real === undefined) throw new Error(`${path} leads through a broken link`);
  const name = relative(root, real);
  if (name.split(sep)[0] === '..') throw new Error(`${path} is outside the working directory`);
  return { real, name };
}

async function followLinks(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch {
    // A write through a broken link would create its target, wherever that is.
    if (await lstat(path).catch(() => undefined)) return undefined;
    const parent = await followLinks(dirname(path));
    return parent && join(parent, basename(path));
  }
}

export async function readText({ real, name }: Place): Promise<string> {
  const found = await stat(real).catch(() => undefined);
  if (!found) throw new Error(`${name} does not exist`);
  // To read a pipe or a device may never end.
  if (!found.isFile()) throw new Error(`${name || '.'} is not a file`);
  if (found.size > LARGEST_FILE) throw new Error(`${name} is larger than 8 MiB`);
  const bytes = await readFile(real);
  const text = bytes.toString();
  if (bytes.includes(0) || !bytes.equals(Buffer.from(text))) throw new Error(`${name} is not UTF-8 text`);
  return text;
}

/** By a rename, so that a crash leaves no half of a file, and a hard link carries nothing out of the directory. */
export async function writeText({ real, name }: Place, text: string): Promise<void> {
  if (name.toLowerCase().split(sep).includes('.git')) {
    throw new Error(`${name} belongs to git, where a change would run as code and show in no diff`);
  }
  const old = await stat(real).catch(() => undefined);
  if (old && !old.isFile()) throw new Error(`${name || '.'} is not a file`);
  if (old) await access(real, constants.W_OK);
  await mkdir(dirname(real), { recursive: true });
  const draft = join(dirname(real), `.sagaloop-${randomUUID()}`);
  try {
    await writeFile(draft, text, { flag: 'wx', mode: old?.mode });
    if (old) {
      // Only root may give a file away.
      await chown(draft, old.uid, old.gid).catch(() => undefined);
      await chmod(draft, old.mode);
    }
    await rename(draft, real);
  } finally {
    await rm(draft, { force: true });
  }
}

/** The files at or under a place, in order. Links are not followed. */
export async function* filesIn(place: Place, signal: AbortSignal): AsyncGenerator<Place> {
  const found = await stat(place.real).catch(() => undefined);
  if (!found) throw new Error(`${place.name} does not exist`);
  if (found.isFile()) yield place;
  const entries = found.isDirectory() ? await readdir(place.real, { withFileTypes: true }) : [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    signal.throwIfAborted();
    const child = { real: join(place.real, entry.name), name: join(place.name, entry.name) };
    if (entry.isFile()) yield child;
    else if (entry.isDirectory() && !NOT_SEARCHED.has(entry.name)) yield* filesIn(child, signal);
  }
}
