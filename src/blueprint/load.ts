import { dirname } from 'node:path';
import { LIMITS, type Plan } from '../plan';
import { Context } from './compile/context';
import { isManifest, manifestsIn, readManifest, type Manifests } from './compile/manifests';
import { compilePlan } from './compile/plan';
import { Problems, type Problem } from './problem';
import type { Field } from './source/field';
import { identityOf, kindOfPath, listYaml, normalise, readText, TOO_LARGE } from './source/files';
import { NamedFiles } from './source/named';
import { parseYaml } from './source/yaml';
import { quote } from './wording';

export interface Loaded {
  /** There is one unless a problem is an error. */
  plan?: Plan;
  problems: Problem[];
}

/** All that came of reading one file. */
interface Reading {
  file: string;
  problems: Problems;
  root?: Field;
  plan?: Plan;
  /** The identities of the files that it names. */
  named?: string[];
}

/** Each folder's worker manifests, read when a step first names one. */
type Folders = Map<string, Promise<Manifests>>;

/** `file` gives the default name, the folder of the files that it names, and the name in problems. */
export async function parseBlueprint(text: string, { file }: { file?: string } = {}): Promise<Loaded> {
  return single(await readSource(file ?? 'blueprint.yaml', normalise(text), file && dirname(file), new Map()));
}

export async function loadBlueprint(file: string): Promise<Loaded> {
  return single(await readFile(file, new Map()));
}

/** Loads files, and the top-level YAML files of folders. Blueprints with errors are left out of `plans`. */
export async function loadBlueprints(paths: string[]): Promise<{ plans: Plan[]; problems: Problem[] }> {
  const all = new Problems();
  const folders: Folders = new Map();
  const readings = new Map<string, Reading>();
  for (const path of paths) {
    const files = kindOfPath(path) === 'folder' ? listYaml(path) : [path];
    if (!Array.isArray(files)) {
      all.adopt(refused(path, files.code, files.message).problems);
      continue;
    }
    for (const file of files) {
      const identity = identityOf(file);
      if (!readings.has(identity)) readings.set(identity, await readFile(file, folders));
    }
    const blueprints = files.filter((file) => !holdsManifest(readings.get(identityOf(file))));
    if (blueprints.length === 0 && !files.includes(path)) {
      const message = 'The folder holds no blueprint. They are its top-level .yaml and .yml files.';
      all.adopt(refused(path, 'NO_BLUEPRINT', message).problems);
    }
  }

  // A policy, schema or undo may sit beside the blueprint that names it.
  const named = new Set([...readings.values()].flatMap((reading) => reading.named ?? []));
  const kept = [...readings].flatMap(([identity, reading]) =>
    !named.has(identity) || reading.root?.has('steps') || holdsManifest(reading) ? [reading] : [],
  );
  await refuseDuplicates(kept);
  for (const { problems } of kept) all.adopt(problems);
  return { plans: kept.flatMap(({ plan }) => plan ?? []), problems: all.list() };
}

function holdsManifest(reading: Reading | undefined): boolean {
  return reading?.root !== undefined && isManifest(reading.root);
}

async function single(reading: Reading): Promise<Loaded> {
  const { plan, problems, root } = reading;
  if (holdsManifest(reading)) {
    const message = 'This is a worker manifest. Name a blueprint that uses it.';
    await problems.during(() => root?.at('kind').report('NO_BLUEPRINT', message));
  }
  return { ...(plan && { plan }), problems: problems.list() };
}

function refused(file: string, code: Problem['code'], message: string): Reading {
  const problems = new Problems();
  problems.report({ file }, code, message);
  return { file, problems };
}

async function readFile(file: string, folders: Folders): Promise<Reading> {
  const text = readText(file);
  return typeof text === 'string'
    ? readSource(file, text, dirname(file), folders)
    : refused(file, text.code, text.message);
}

async function readSource(file: string, text: string, folder: string | undefined, folders: Folders): Promise<Reading> {
  if (Buffer.byteLength(text) > LIMITS.blueprintBytes) return refused(file, 'LIMIT_EXCEEDED', TOO_LARGE);
  const source = { file, text, problems: new Problems() };
  const files = new NamedFiles(source, folder);
  const manifests = (): Promise<Manifests> => {
    if (folder === undefined) return Promise.resolve({ found: [], unread: [] });
    const found = folders.get(folder) ?? manifestsIn(folder);
    folders.set(folder, found);
    return found;
  };
  const { problems } = source;
  const root = await problems.during(() => parseYaml(source));
  const plan = await problems.during(async () => {
    if (root && !isManifest(root)) return compilePlan(root, new Context(files, manifests));
    if (root) readManifest(root);
    return undefined;
  });
  return { file, problems, root, plan, named: [...files.sizes.keys()] };
}

async function refuseDuplicates(readings: Reading[]): Promise<void> {
  const firsts = new Map<string, string>();
  for (const reading of readings) {
    const { file, root, plan, problems } = reading;
    const name = plan?.name ?? (holdsManifest(reading) ? root?.at('name').written : undefined);
    if (!root || name === undefined) continue;
    const version = root.at('version').written;
    // Steps look for workers only in their own folder.
    const key = JSON.stringify([name, version, plan ? null : dirname(file)]);
    const first = firsts.get(key);
    if (first === undefined) {
      firsts.set(key, file);
      continue;
    }
    const same = `${quote(name)} ${version === undefined ? 'with no version' : `at version ${quote(version)}`}`;
    const message = `${first} already defines ${same}. Give one of them another name or version.`;
    await problems.during(() =>
      root.at(version === undefined ? 'name' : 'version').report('DUPLICATE_VERSION', message),
    );
    reading.plan = undefined;
  }
}
