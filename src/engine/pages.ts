import type { StoredRow } from '../plan';
import { file, isSettled, unfile } from './ledger';
import { owesUndo } from './marks';
import type { Saga } from './saga';
import type { Page } from './state';

/** How many of the undos that remain are listed by name. */
export const MAX_REMAINING = 100;

/** Moves settled rows to the archive until few enough are left. */
export function sealPages(saga: Saga): void {
  const { state, pageBytes } = saga;
  const due = state.phase === 'undoing' ? state.owed : state.doomed;
  // While undo walks the archive, a page that has just been read must have room to stay.
  const room = due.length > 0 ? 2 * pageBytes : pageBytes;
  if (state.bytes.settled <= room) return;

  const isDue = (row: StoredRow): boolean => owesUndo(row) && (state.phase === 'undoing' || row.superseded === true);
  const movable = Object.values(state.rows).filter(
    (row) => isSettled(row) && row.seq !== state.undoing && row.seq !== due.at(-1),
  );
  // The lowest rows go first, and those that undo is about to reach go last.
  const queue = [...movable.filter((row) => !isDue(row)), ...movable.filter(isDue)];
  let page: StoredRow[] = [];
  let bytes = 0;
  for (const row of queue) {
    page.push(row);
    bytes += row.bytes;
    if (bytes < pageBytes) continue;
    seal(saga, page);
    if (state.bytes.settled <= room) return;
    [page, bytes] = [[], 0];
  }
}

function seal(saga: Saga, rows: StoredRow[]): void {
  const { state } = saga;
  const owed = rows.filter(owesUndo).sort((a, b) => b.seq - a.seq);
  const doomed = owed.filter(({ superseded }) => superseded);
  const page: Page = {
    id: state.nextPage++,
    first: rows.reduce((lowest, { seq }) => Math.min(lowest, seq), Infinity),
    last: rows.reduce((highest, { seq }) => Math.max(highest, seq), -1),
    owed: owed[0]?.seq ?? -1,
    doomed: doomed[0]?.seq ?? -1,
    doomedCount: doomed.length,
    doomedRows: doomed.slice(0, MAX_REMAINING).map(({ seq, node, index, step }) => ({ seq, node, index, step })),
  };
  for (const row of rows) {
    unfile(saga, row);
    delete state.rows[row.seq];
  }
  state.pages.push(page);
  saga.commands.push({ type: 'seal', page: page.id, rows });
}

export function readPage(saga: Saga, page: number): void {
  saga.state.reading = page;
  saga.commands.push({ type: 'read', page });
}

/** A sealed row never changes. To change one, its page comes back whole, and is sealed anew later. */
export function adoptPage(saga: Saga, rows: StoredRow[]): void {
  const { state } = saga;
  state.pages = state.pages.filter(({ id }) => id !== state.reading);
  state.reading = undefined;
  for (const row of rows) file(saga, row);
}
