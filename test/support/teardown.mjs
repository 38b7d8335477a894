import { rmSync } from 'node:fs';

export default async function teardown() {
  const { server, dataDir } = globalThis.sharedServer;
  await server.stop();
  rmSync(dataDir, { recursive: true, force: true });
}
