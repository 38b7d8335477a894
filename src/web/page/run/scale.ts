export type Interval = [start: number, end: number];

export interface Scale {
  start: number;
  end: number;
  /** Where a time falls, from 0 to 1. */
  at: (time: number) => number;
  /** The idle stretches that are drawn short. */
  folds: Interval[];
}

const MIN_FOLD_MS = 2000;
const FOLD_SHARE = 0.08;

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
  return { start, end, folds, at: (time) => distance(time) / whole };
}
