import type { Snapshot } from '../client';
import { LIMITS, type Row } from '../plan';

const PAGE = 2000;

/** The rows whose `forward_seq` is at least `from` and below `to`, a page in memory at a time. */
export async function* rowsOf(snapshot: Snapshot, from = 0, to = snapshot.state.row_count): AsyncIterable<Row> {
  for (let at = from; at < to; at += PAGE) yield* await snapshot.rows({ from: at, limit: Math.min(PAGE, to - at) });
}

/** The rows of a top-level step, an iteration or one row, as `part` names it. Superseded ones are among them. */
export async function* rowsIn(snapshot: Snapshot, part: string): AsyncIterable<Row> {
  const [, id, index] = /^([^[]*)(?:\[(\d+)\])?/.exec(part) ?? [];
  const node = snapshot.outline.find((each) => each.id === id);
  if (!node) return;
  const limit = index === undefined ? Math.ceil(PAGE / node.body.length) : 1;
  const end = index === undefined ? LIMITS.iterations : Number(index) + 1;
  for (let from = Number(index ?? 0); from < end; from += limit) {
    const rows = await snapshot.iterations(node.id, { from, limit });
    yield* rows.filter((row) => part === node.id || row.id === part || row.id.startsWith(`${part}.`));
  }
}
