import type { Snapshot } from '../../client';
import type { ActView, Row } from '../../plan';
import { rowsOf } from '../rows';

/** The latest rows are read at every change, since a revision or a retry may undo any of them between two looks. */
const RECENT = 100;
const OPEN = ['PENDING', 'RUNNING', 'AWAITING_HUMAN'];

/** A row's work, or its undo. */
export interface Happening {
  row: Row;
  undo: boolean;
  act: ActView;
}

/** Turns a saga's snapshots into what has ended since the last, reading only the rows that can have changed. */
export class Progress {
  private readonly told = new Set<string>();
  /** Every row below this one has settled. */
  private settled: number;
  /** Undo runs downwards, and has dealt with every row from this one up. */
  private undone = Infinity;

  /** Rows before `first` are never told of, but their undos are. */
  constructor(private readonly first: number) {
    this.settled = first;
  }

  async advance(snapshot: Snapshot): Promise<{ ended: Happening[]; running: Happening[] }> {
    const ended: Happening[] = [];
    const running: Happening[] = [];
    const { row_count } = snapshot.state;
    const from = Math.max(this.first, Math.min(this.settled, row_count - RECENT));
    const [low, high] = await this.undoRange(snapshot);
    this.settled = row_count;
    for (const rows of [rowsOf(snapshot, low, Math.min(high, from)), rowsOf(snapshot, from)]) {
      for await (const row of rows) {
        const work = { row, undo: false, act: row };
        if (OPEN.includes(row.status)) this.settled = Math.min(this.settled, row.forward_seq);
        else if (row.forward_seq >= from && !(row.superseded && row.status === 'SKIPPED') && this.isNews(row, 'work'))
          ended.push(work);
        if (row.status === 'RUNNING') running.push(work);
        if (!row.undo || row.undo.status === 'PENDING') continue;
        const undo = { row, undo: true, act: row.undo };
        if (row.undo.status === 'RUNNING') running.push(undo);
        else if (this.isNews(row, `${row.undo.status} ${row.undo.ended_at ?? ''}`)) ended.push(undo);
      }
    }
    return { ended: inOrder(ended), running };
  }

  /** The rows that undo may have reached since the last snapshot. */
  private async undoRange(snapshot: Snapshot): Promise<[number, number]> {
    const { error, remaining_undo, row_count, status } = snapshot.state;
    const high = Math.min(this.undone, row_count);
    const [next] = remaining_undo;
    if (next !== undefined) {
      const { forward_seq } = await snapshot.row(next);
      this.undone = forward_seq + 1;
      return [forward_seq, high];
    }
    const unwound = this.undone !== Infinity || status === 'COMPENSATED';
    this.undone = Infinity;
    return unwound && (error || high < row_count) ? [0, high] : [0, 0];
  }

  private isNews({ forward_seq }: Row, what: string): boolean {
    const key = `${forward_seq} ${what}`;
    return !this.told.has(key) && !!this.told.add(key);
  }
}

/** By time. A row that was skipped has none, and keeps its place after the row before it. */
function inOrder(happenings: Happening[]): Happening[] {
  let before = '';
  return happenings
    .map((happening) => {
      const { undo, act, row } = happening;
      const time = act.ended_at ?? (undo ? (row.decisions.at(-1)?.at ?? before) : before);
      if (!undo) before = time;
      return { happening, time, rank: undo ? 2 ** 40 - row.forward_seq : row.forward_seq };
    })
    .sort((a, b) => Number(a.time > b.time) - Number(a.time < b.time) || a.rank - b.rank)
    .map(({ happening }) => happening);
}
