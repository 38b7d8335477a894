// Builds the package, and starts the one Temporal server that all tests share.
import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createJiti } from 'jiti';

export default async function setup({ rootDir }) {
  const { findTemporal, startEmbeddedServer } = await createJiti(rootDir + '/').import('./src/worker/embedded');
  process.env.SAGALOOP_TEMPORAL_BIN = await findTemporal();
  const dataDir = mkdtempSync(join(tmpdir(), 'sagaloop-test-'));
  const starting = startEmbeddedServer({ dataDir });
  // SAGALOOP_TEST_BUILD=none saves the time when only tests have changed.
  const build = process.env.SAGALOOP_TEST_BUILD;
  if (build !== 'none') {
    const flags = build === 'quick' ? ['--quick'] : [];
    execFileSync(process.execPath, [join(rootDir, 'scripts/build.mjs'), ...flags], { stdio: 'inherit' });
  }
  const server = await starting;
  process.env.SAGALOOP_TEST_ADDRESS = server.address;
  globalThis.sharedServer = { server, dataDir };
}
