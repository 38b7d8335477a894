export type Interval = [start: number, end: number];

export interface Scale {
  start: number;
  end: number;
  /** Where a time falls, from 0 to 1. */
  at: (time: number) => number;
  /** The idle stretches that are drawn short. */
  folds: Interval[];
  /** Round times since the start, outside the folds. */
  ticks: number[];
}

const MIN_FOLD_MS = 2000;
const FOLD_SHARE = 0.08;
const MAX_TICKS = 7;
const STEPS_MS = [1, 10, 100, 1000, 10_000, 60_000, 600_000, 3_600_000, 43_200_000].flatMap((ms) => [
  ms,
  2 * ms,
  5 * ms,
]);

/** A time axis for these intervals. A night's wait at a gate is folded, or it would leave no room for the work. */
export function scaleOf(intervals: Interval[]): Scale {
  const sorted = intervals.toSorted(([a], [b]) => a - b);
  const start = sorted[0]?.[0] ?? 0;
  const gaps: Interval[] = [];
  let end = start;
  for (const [from, to] of sorted) {
    if (from > end) gaps.push([end, from]);
    end = Math.max(end, to);
  }
  const busy = gaps.reduce((left, [from, to]) => left - (to - from), end - start);
  const folds = gaps.filter(([from, to]) => to - from > Math.max(MIN_FOLD_MS, busy / 2));
  const kept = folds.reduce((left, [from, to]) => left - (to - from), end - start);
  const foldLength = Math.max(1, kept * FOLD_SHARE);

  function distance(time: number): number {
    return folds.reduce((sum, [from, to]) => {
      const passed = Math.min(Math.max(time - from, 0), to - from);
      return sum - passed + (foldLength * passed) / (to - from);
    }, time - start);
  }
  const whole = distance(end) || 1;
  const step = STEPS_MS.find((ms) => kept / ms <= MAX_TICKS) ?? kept;
  const ticks: number[] = [];
  for (let time = start; time < end; time += step) {
    const fold = folds.find(([from, to]) => time > from && time < to);
    if (fold) time += step * Math.floor((fold[1] - time) / step);
    else ticks.push(time);
  }
  return { start, end, folds, ticks, at: (time) => distance(time) / whole };
}
