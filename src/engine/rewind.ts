import { sagaError, type Inheritance, type StoredRow } from '../plan';
import { isReset, isResumed, isRetried } from './cuts';
import { abandonLane, startLane } from './lanes';
import { file, unfile } from './ledger';
import { readPage } from './pages';
import { isOverfull, keepResult, OVERFULL } from './results';
import { halt, idAt, isFinished, nodeAt, progressAt, type Saga } from './saga';
import { settle } from './settle';
import { newProgress, wallTimers, type Cut, type Cuts, type Legacy, type Progress, type Rewind } from './state';
import { haltCancelled } from './stop';

/** Puts the saga back to where the cuts say. Its rows are then gone through once, page by page. */
export function beginRewind(saga: Saga, cuts: Cuts): void {
  const { state } = saga;
  const unclaimed = state.nodes.flatMap(({ legacies = {} }) => Object.values(legacies));
  state.nodes = state.nodes.map((progress, node) => rewound(progress, cuts[node]));
  state.phase = 'rewinding';
  state.rewind = { cuts, pages: state.pages.map(({ id }) => id) };
  state.bytes.results = 0;
  state.cursor = 0;
  state.skipTo = Math.max(0, ...state.nodes.map(({ jump = 0 }) => jump));
  for (const key of ['error', 'endedAt', 'interrupted', 'cancelled', 'compensated'] as const) state[key] = undefined;
  // What an earlier recovery left to a row that never began must pass the same tests again.
  for (const legacy of unclaimed) bequeath(saga, cuts, legacy);
  sweep(saga, state.rewind, Object.values(state.rows));
}

function rewound(progress: Progress, cut: Cut | undefined): Progress {
  if (!cut)
    return { ...progress, results: {}, legacies: undefined, status: isFinished(progress) ? progress.status : 'done' };
  const { usage, decisions, starts, remints, window } = progress;
  const marks = cut.from.map((step, index) => progress.marks[index]?.slice(0, step) ?? '');
  while (marks.at(-1) === '') marks.pop();
  const approved = progress.approved && !cut.asksAgain;
  return { ...newProgress(), marks, usage, decisions, starts, remints, window, approved };
}

/** Supersedes the rows that are reset, and takes up again the results of those that are kept. */
export function sweep(saga: Saga, rewind: Rewind, rows: StoredRow[]): void {
  const { plan, state } = saga;
  for (const row of rows) {
    if (row.superseded) continue;
    if (isReset(rewind.cuts, row)) reset(saga, rewind.cuts, row);
    else if (row.status === 'COMPLETED') keepResult(saga, row);
  }
  const page = rewind.pages.shift();
  if (page !== undefined) return readPage(saga, page);
  state.rewind = undefined;
  state.phase = 'running';
  state.agenda = [[]];
  state.timers = wallTimers(plan, saga.now);
  if (isOverfull(saga)) halt(saga, sagaError('PAYLOAD_TOO_LARGE', OVERFULL));
  if (state.cancelled) haltCancelled(saga);
}

function reset(saga: Saga, cuts: Cuts, row: StoredRow): void {
  unfile(saga, row);
  if (row.unknown && isResumed(cuts, row)) {
    // The same row runs again: its key is unchanged, and so is the undo that it is owed if it never does.
    row.status = 'PENDING';
    row.endedAt = undefined;
    (progressAt(saga, row.node).revived ??= {})[row.index] = row.seq;
  } else {
    row.superseded = true;
    const { node, index, step, answer, guidance } = row;
    const approvedCall = row.approved && !row.effect && !row.ran ? row.call : undefined;
    const keySeq = row.unknown && !row.undo ? (row.keySeq ?? row.seq) : undefined;
    bequeath(saga, cuts, { node, index, step, answer, guidance, approvedCall, keySeq });
  }
  file(saga, row);
}

/** What people said holds only while all that the row could read is kept. A key holds until a retry asks for a new one. */
function bequeath(saga: Saga, cuts: Cuts, given: Legacy): void {
  const { node, index, step } = given;
  const legacy: Legacy = isResumed(cuts, given) ? { ...given } : { node, index, step, keySeq: given.keySeq };
  if (isRetried(cuts, given)) delete legacy.keySeq;
  if ((legacy.answer ?? legacy.guidance ?? legacy.approvedCall ?? legacy.keySeq) === undefined) return;
  leave(saga, legacy);
}

function leave(saga: Saga, legacy: Legacy): void {
  (progressAt(saga, legacy.node).legacies ??= {})[idAt(saga, legacy)] = legacy;
}

/** Runs one row again while the saga goes on. What it did is undone first, and the rest of its iteration is minted anew. */
export function redoRow(saga: Saga, row: StoredRow, told: Pick<Inheritance, 'answer' | 'guidance'>): void {
  const { plan, state } = saga;
  const { node, index, step } = row;
  row.superseded = true;
  settle(saga, row, 'COMPLETED');
  abandonLane(saga, node, index, true);
  leave(saga, { node, index, step, ...told });
  if (nodeAt(saga, node).loop || plan.maxParallel !== undefined) return startLane(saga, node, index);
  // The steps after it are minted already, and must come out with higher numbers than the row that they read.
  for (let later = node + 1; state.nodes[later]?.lanes[0]; later++) abandonLane(saga, later, 0, true);
  progressAt(saga, node).status = 'pending';
  state.agenda.push([]);
}
