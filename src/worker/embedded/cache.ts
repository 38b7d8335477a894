import { homedir } from 'node:os';
import { join } from 'node:path';

/** It holds code that will be run, so it is never in the shared temporary folder, where another user could plant some. */
export function cacheFolder(): string {
  const usual = join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return join(process.env.XDG_CACHE_HOME || usual, 'sagaloop');
}
