import { byteSize, type Inheritance, type RecoveryOp, type StoredRow } from '../plan';
import { abandonLane, startLane } from './lanes';
import { file, unfile } from './ledger';
import { isKept } from './marks';
import { readPage } from './pages';
import { keepResult } from './results';
import { idAt, isFinished, nodeAt, progressAt, setTimer, type Saga } from './saga';
import { settle } from './settle';
import { newProgress, type Cut, type Rewind } from './state';
import { haltCancelled } from './stop';

/** Puts the saga back to where the cuts say. Its rows are then gone through once, page by page. */
export function beginRewind(saga: Saga, op: RecoveryOp, cuts: Record<number, Cut>): void {
  const { state, plan } = saga;
  state.nodes = state.nodes.map((progress, node) => {
    const cut = cuts[node];
    if (!cut) return { ...progress, lanes: {}, results: {}, status: isFinished(progress) ? progress.status : 'done' };
    const { usage, decisions, starts, window, approved } = progress;
    const marks = cut.from.map((step, index) => progress.marks[index]?.slice(0, step) ?? '');
    while (marks.at(-1) === '') marks.pop();
    return { ...newProgress(), marks, usage, decisions, ...(!cut.whole && { starts, window, approved }) };
  });
  state.phase = 'rewinding';
  state.rewind = { op, cuts, pages: state.pages.map(({ id }) => id) };
  state.bytes.results = 0;
  state.cursor = 0;
  state.skipTo = Math.max(0, ...state.nodes.map(({ jump = 0 }) => jump));
  if (op === 'retry') state.inheritances = {};
  for (const key of ['error', 'endedAt', 'interrupted', 'cancelled', 'compensated'] as const) delete state[key];
  const wall = plan.budget?.wallSeconds;
  if (wall !== undefined) setTimer(saga, { kind: 'wall', at: saga.now + wall * 1000 });
  sweep(saga, state.rewind, Object.values(state.rows));
}

/** Supersedes the rows that are reset, and takes up again the results of those that are kept. */
export function sweep(saga: Saga, rewind: Rewind, rows: StoredRow[]): void {
  const { state } = saga;
  for (const row of rows) {
    if (row.superseded) continue;
    const cut = rewind.cuts[row.node];
    if (cut && row.step >= (cut.from[row.index] ?? 0)) reset(saga, row, cut, rewind.op);
    else if (row.status === 'COMPLETED' && isKept(progressAt(saga, row.node).marks[row.index]?.[row.step])) {
      keepResult(saga, row, () => byteSize(row.output) + byteSize(row.facts));
    }
  }
  const page = rewind.pages.shift();
  if (page !== undefined) return readPage(saga, page);
  delete state.rewind;
  state.phase = 'running';
  state.agenda = [[]];
  if (state.cancelled) haltCancelled(saga);
}

function reset(saga: Saga, row: StoredRow, cut: Cut, op: RecoveryOp): void {
  const resumed = row.step === cut.from[row.index] && cut.resumed.includes(row.index);
  unfile(saga, row);
  if (resumed && row.unknown) {
    // The same row runs again: its key is unchanged, and so is the undo that it is owed if it never does.
    row.status = 'PENDING';
    (progressAt(saga, row.node).revived ??= {})[row.index] = row.seq;
  } else {
    row.superseded = true;
    const inheritance: Inheritance = {
      ...(resumed && { answer: row.answer, guidance: row.guidance, approved: row.approved && !row.effect }),
      ...(op === 'resume' &&
        row.unknown &&
        !row.undo && { keySeq: row.keySeq ?? row.seq, effect: true, unknown: true }),
    };
    if (Object.values(inheritance).some((value) => value !== undefined)) {
      saga.state.inheritances[idAt(saga, row)] = inheritance;
    }
  }
  file(saga, row);
}

/** Runs one row again while the saga goes on. What it did is undone first, and the rest of its iteration is minted anew. */
export function redoRow(saga: Saga, row: StoredRow, inheritance: Inheritance): void {
  const { node, index } = row;
  row.superseded = true;
  settle(saga, row, 'COMPLETED');
  abandonLane(saga, node, index, true);
  saga.state.inheritances[idAt(saga, row)] = inheritance;
  if (!nodeAt(saga, node).loop && saga.plan.maxParallel === undefined) {
    // The steps after it are minted already, and must come out with higher numbers than the row that they read.
    for (let later = node + 1; saga.state.nodes[later]?.lanes[0]; later++) abandonLane(saga, later, 0, true);
    progressAt(saga, node).status = 'pending';
    saga.state.agenda.push([]);
  } else {
    startLane(saga, node, index);
  }
}
