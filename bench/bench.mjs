// npm run bench [-- NAME... --rounds N]. docs/performance.md gives the method.
import { openArena } from './lib/arena.mjs';
import { COMMANDS } from './lib/commands.mjs';
import { MACHINE } from './lib/rig.mjs';
import { chosen } from './lib/turns.mjs';
import { WORKLOADS } from './lib/workloads.mjs';

const names = Object.keys({ ...COMMANDS, ...WORKLOADS });
const unknown = chosen.find((name) => !names.includes(name));
if (unknown) {
  console.error(`Nothing is called "${unknown}". Choose from: ${names.join(', ')}`);
  process.exit(2);
}
const pick = (all) =>
  Object.keys(all).flatMap((name) => (chosen.length === 0 || chosen.includes(name) ? all[name] : []));

console.log(`${MACHINE}\nA ratio is the median of its rounds, with their range. Counts are sagaloop/hand-written.\n`);
for (const measure of pick(COMMANDS)) await measure();
if (pick(WORKLOADS).length > 0) {
  const arena = await openArena();
  for (const measure of pick(WORKLOADS)) await measure(arena);
  await arena.close();
}
