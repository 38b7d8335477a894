import * as fc from 'fast-check';
import { layOut } from '../../src/web/page/run/layout';
import { scaleOf } from '../../src/web/page/run/scale';

const HOUR = 3_600_000;

test('a long wait leaves most of the timeline to the work', () => {
  const { at, folds } = scaleOf([
    [0, 1000],
    [9 * HOUR, 9 * HOUR + 1000],
  ]);
  expect(folds).toEqual([[1000, 9 * HOUR]]);
  expect(at(1000)).toBeGreaterThan(0.4);
  expect(at(9 * HOUR)).toBeLessThan(0.6);
});

test('the timeline keeps times in order and in view, with few ticks', async () => {
  const interval = fc.tuple(fc.nat(100 * HOUR), fc.nat(60_000)).map(([start, took]) => [start, start + took]);
  const property = fc.property(fc.array(interval, { minLength: 1 }), (intervals: any) => {
    const { at, ticks, folds } = scaleOf(intervals);
    const places = intervals
      .flat()
      .sort((a, b) => a - b)
      .map(at);
    places.forEach((place, index) => expect(place).toBeGreaterThanOrEqual((places[index - 1] ?? 0) - 1e-6));
    expect(places.at(-1)).toBeLessThanOrEqual(1);
    expect(ticks.length).toBeLessThanOrEqual(8 + folds.length);
  });
  await fc.assert(property, { seed: 1 });
});

test('the diagram draws no edge that others imply, and each step after its needs', () => {
  const outline = [[], [0], [0, 1], [0], [0, 1, 2, 3]].map((needs, at) => ({ id: `s${at}`, needs, body: [] }));
  const { boxes, edges } = layOut(outline);
  expect(edges).toHaveLength(5);
  outline.forEach(({ needs }, at) => {
    for (const need of needs) expect(boxes[at].x).toBeGreaterThan(boxes[need].x + boxes[need].width);
  });
});
