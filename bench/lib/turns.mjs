// Times things in turns, and prints what came of it.
import { parseArgs } from 'node:util';
import { median, range } from './rig.mjs';

export const { values: flags, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '5' } },
});

/** Each side gives its own milliseconds. The first round only warms up, and the order changes each round. */
export async function inTurns(sides, rounds = Number(flags.rounds)) {
  const times = sides.map(() => []);
  for (const round of range(rounds + 1)) {
    for (const turn of sides.keys()) {
      const at = (turn + round) % sides.length;
      const ms = await sides[at]();
      if (round > 0) times[at].push(ms);
    }
  }
  return times;
}

export function print(label, figure, goal, met, note = '') {
  const verdict = goal && `${met ? 'met' : 'MISSED'} ${goal}`;
  console.log(`${label.padEnd(46)}${figure.padEnd(22)}${verdict.padEnd(20)}${note}`);
}

export const ms = (times) => `${median(times).toFixed(median(times) < 100 ? 1 : 0)} ms`;

/** The median of each round's ratio, with the lowest and the highest. */
export function printRatio(label, [above, below], { atLeast, atMost, note = `${ms(below)} against ${ms(above)}` }) {
  const ratios = above.map((time, round) => time / below[round]);
  const [middle, low, high] = [median(ratios), Math.min(...ratios), Math.max(...ratios)];
  const goal = atLeast ? `≥ ${atLeast}x` : atMost ? `≤ ${atMost}x` : '';
  print(
    label,
    `${middle.toFixed(2)}x (${low.toFixed(2)}–${high.toFixed(2)})`,
    goal,
    atLeast ? middle >= atLeast : middle <= atMost,
    note,
  );
}
