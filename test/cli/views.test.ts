import { Progress } from '../../src/cli/live/progress';
import { lines, render } from '../../src/cli/text';
import { leafOf, treeText } from '../../src/cli/views/tree';
import { Snapshot } from '../../src/client/snapshot';

const [ITERATIONS, BODY] = [999, 99];
const ROWS = ITERATIONS * BODY;
const body = Array.from({ length: BODY }, (_, step) => ({ id: `s${step}`, kind: 'commit', gated: false, undo: true }));
const outline: any = [{ id: 'big', loop: { mode: 'until', ids: 'local', maxIterations: ITERATIONS }, body }];
const loops: any = { big: { iteration: ITERATIONS, max_iterations: ITERATIONS, status: 'running', usage: null } };

/** The largest saga there is, with a sealed page for each iteration. `change` alters a row. */
function largest(change, state = {}) {
  const read = [];
  const pages = Array.from({ length: ITERATIONS }, (_, index) => ({
    index,
    seqs: [index * BODY, (index + 1) * BODY - 1],
    places: [index, index],
  }));
  const readPage = async ({ index }: any) => {
    read.push(index);
    return body.map((_, step) => {
      const seq = index * BODY + step;
      const row = { node: 0, index, step, seq, status: 'COMPLETED', startedAt: seq, endedAt: seq + 1, bytes: 0 };
      return { ...row, ...change(seq) };
    });
  };
  const whole = { loops, row_count: ROWS, remaining_undo: [], ...state };
  return { read, snapshot: new Snapshot({ outline, state: whole, rows: [], pages } as any, 'run', readPage) };
}

test('98,901 rows fold to a screenful, which still shows the one that failed', async () => {
  const error = { code: 'STEP_FAILED', message: 'no\nroom' };
  const { snapshot } = largest((seq) => seq === 500 * BODY + 7 && { status: 'FAILED', error });
  const tree = render(lines(treeText(outline, loops, (await snapshot.rows()).map(leafOf), 'folded')));
  expect(tree.split('\n').map((line) => line.trim().split(/ {2,}/)[0])).toEqual([
    '✗ big',
    ...['✓ big[0]', '✓ big[1]', '✓ big[2]', '… 497 more', '✗ big[500]', '✗ big[500].s7'],
    ...['… 495 more', '✓ big[996]', '✓ big[997]', '✓ big[998]'],
  ]);
  expect(tree).toMatch(/^✗ big +1m 39s.*no room/s);
});

test('progress tells of each undo once, in order, and reads only the pages where undo is at work', async () => {
  const undoing = (front) =>
    largest(
      (seq) => ({ undo: seq > front ? { status: 'COMPLETED', endedAt: 2 * ROWS - seq } : { status: 'PENDING' } }),
      { error: {}, remaining_undo: [`big[${Math.floor(front / BODY)}].s${front % BODY}`] },
    );
  const progress = new Progress(ROWS);
  await progress.advance(undoing(ROWS - 5000).snapshot);
  const { snapshot, read } = undoing(ROWS - 5300);
  const { ended } = await progress.advance(snapshot);
  expect(ended.map(({ row }) => row.forward_seq)).toEqual(Array.from({ length: 300 }, (_, n) => ROWS - 5000 - n));
  expect(new Set(read).size).toBeLessThan(8);
});
