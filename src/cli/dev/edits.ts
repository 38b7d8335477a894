import { watch } from 'chokidar';
import { basename, dirname, resolve } from 'node:path';
import { loadBlueprints } from '../../blueprint';
import { messageOf } from '../../plan';
import { note } from '../output';

/** Editors save in several steps. */
const SETTLE_MS = 100;
const DEPTH = 5;
const CODE = /\.[cm]?[jt]sx?$/;

/**
 * Calls `onEdit` when the blueprints load differently, or code beside the handlers changes.
 * Steps often write in the same folder, and that alone is no edit.
 */
export async function watchEdits(
  dir: string,
  handlers: string | undefined,
  onEdit: () => Promise<void>,
): Promise<{ close(): Promise<void> }> {
  const fingerprint = async (): Promise<string> => JSON.stringify(await loadBlueprints([dir]));
  let loaded = await fingerprint();
  let codeChanged = false;
  let timer: NodeJS.Timeout | undefined;
  let turn = Promise.resolve();

  const review = async (): Promise<void> => {
    const before = loaded;
    loaded = await fingerprint();
    if (loaded === before && !codeChanged) return;
    codeChanged = false;
    await onEdit();
  };
  const report = (thrown: unknown): void => note(`An edit may have been missed: ${messageOf(thrown)}`);

  const roots = [resolve(dir), ...(handlers === undefined ? [] : [dirname(resolve(handlers))])];
  const ignored = (path: string): boolean => !roots.includes(path) && /^(\.|node_modules$)/.test(basename(path));
  const watcher = watch(roots, { ignored, ignoreInitial: true, depth: DEPTH }).on('error', report);
  watcher.on('all', (_event, path) => {
    codeChanged ||= handlers !== undefined && CODE.test(path);
    timer ??= setTimeout(() => {
      timer = undefined;
      turn = turn.then(review).catch(report);
    }, SETTLE_MS);
  });
  await new Promise<void>((ready) => watcher.once('ready', ready));
  return { close: () => (clearTimeout(timer), watcher.close()) };
}
