import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const MAC = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
const ADVICE =
  'The tests of the web page need Chromium. Install it (apt-get install chromium, or ' +
  'npx playwright-core install chromium), or set SAGALOOP_TEST_CHROMIUM to its path.';

const onPath = (name: string) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name));

function find() {
  const named = process.env.SAGALOOP_TEST_CHROMIUM;
  if (named && !existsSync(named)) throw new Error(`SAGALOOP_TEST_CHROMIUM names nothing. ${ADVICE}`);
  return named || [...NAMES.flatMap(onPath), MAC, chromium.executablePath()].find(existsSync);
}

/** For a fresh container. Test files run side by side, so they take turns. */
async function install() {
  if (process.getuid?.() !== 0 || !onPath('apt-get').some(existsSync)) return;
  console.warn('Chromium is missing, so apt-get is installing it.');
  const script =
    'command -v chromium || { apt-get update -qq && apt-get install -qqy --no-install-recommends chromium; }';
  await promisify(execFile)('flock', [join(tmpdir(), 'sagaloop-chromium.lock'), 'sh', '-c', script], {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  }).catch((cause) => {
    throw new Error(ADVICE, { cause });
  });
}

export const LAUNCH_TIMEOUT_MS = 600_000;

export async function launchChromium() {
  if (!find()) await install();
  const executablePath = find();
  if (!executablePath) throw new Error(ADVICE);
  // No name resolves, so the browser can reach nothing but loopback.
  return chromium.launch({ executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] });
}
