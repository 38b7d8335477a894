import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isObject, messageOf } from '../plan';
import { cacheFolder } from '../worker/embedded';
import { badUsage } from './errors';

/** The default export of a user's module, which must be an object. `holds` describes it for an error. */
export async function loadDefaultExport(flag: string, file: string, holds: string): Promise<object> {
  const path = resolve(file);
  if (!existsSync(path)) throw badUsage(`${flag} ${file}: there is no such file.`);
  let exported: unknown;
  try {
    exported = (await importModule(path)).default;
  } catch (thrown) {
    throw badUsage(`${flag} ${file} cannot be loaded: ${messageOf(thrown).replace(/\nRequire stack:.*/s, '')}`);
  }
  // TypeScript compiled to CommonJS keeps its default export one level down.
  if (isObject(exported) && exported.__esModule) exported = exported.default;
  if (!isObject(exported)) throw badUsage(`${flag} ${file} must have a default export: ${holds}.`);
  return exported;
}

async function importModule(path: string): Promise<{ default?: unknown }> {
  const { createJiti } = await import('jiti');
  return createJiti(path, { interopDefault: false, fsCache: join(cacheFolder(), 'jiti') }).import(path);
}
