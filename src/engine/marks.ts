import type { StoredRow } from '../plan';

/** One letter for how a row stands, so that the fate of 98,901 rows fits in the state when the rows do not. */
export const MARK = {
  skipped: 's',
  /** Completed, with no side effect. */
  harmless: 'k',
  /** Completed, with an effect that has no undo. */
  irreversible: 'e',
  failed: 'f',
  /** Refused after it ran, with an effect that has no undo. */
  refused: 'r',
  /** Failed, and nobody knows if it took effect. */
  unknown: 'q',
  /** These three are owed an undo. */
  completedOwed: 'E',
  failedOwed: 'F',
  unknownOwed: 'Q',
  undone: 'u',
  /** An operator skipped its undo, so the effect may stand or be gone. */
  waived: 'z',
} as const;

export type Mark = (typeof MARK)[keyof typeof MARK];

function anyOf(...marks: Mark[]): (mark: string | undefined) => boolean {
  const set = new Set<string | undefined>(marks);
  return (mark) => set.has(mark);
}

/** Later steps may build on the row. */
export const isKept = anyOf(MARK.skipped, MARK.harmless, MARK.irreversible, MARK.completedOwed);
export const isOwed = anyOf(MARK.completedOwed, MARK.failedOwed, MARK.unknownOwed);
export const isUndone = anyOf(MARK.undone, MARK.waived);
/** Its effect stands, or may, and no undo will take it back. */
export const isStanding = anyOf(MARK.irreversible, MARK.refused, MARK.unknown, MARK.waived);

export function owesUndo({ undo }: StoredRow): boolean {
  return undo !== undefined && undo.status !== 'COMPLETED' && undo.status !== 'SKIPPED';
}

export function markOf(row: StoredRow): Mark {
  if (row.undo?.status === 'COMPLETED') return MARK.undone;
  if (row.undo?.status === 'SKIPPED') return MARK.waived;
  if (row.status === 'SKIPPED') return MARK.skipped;
  if (row.status === 'COMPLETED') {
    if (row.undo) return MARK.completedOwed;
    return row.effect ? MARK.irreversible : MARK.harmless;
  }
  if (row.unknown) return row.undo ? MARK.unknownOwed : MARK.unknown;
  if (row.undo) return MARK.failedOwed;
  return row.effect ? MARK.refused : MARK.failed;
}
