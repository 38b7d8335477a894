import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import { cacheFolder } from '../worker/embedded/cache';

// The cache covers only files that load after this call, so the CLI is built as a file of its own.
enableCompileCache(join(cacheFolder(), 'node'));
void import('./main');
