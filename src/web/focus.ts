import type { SagaState } from '../plan';

/** The id of the row, or loop, that most needs looking at. */
export function focusOf({ stuck, gates, status, remaining_undo, error }: SagaState): string | undefined {
  const undoing = status === 'COMPENSATING' ? remaining_undo[0] : undefined;
  // The message of a failure begins with the id of what failed.
  return stuck[0]?.row ?? gates[0]?.row ?? undoing ?? /^(\S+): /.exec(error?.message ?? '')?.[1];
}

/** The iteration of this loop, from 0, that a row belongs to. */
export function indexIn(loop: string, row: string | undefined): number | undefined {
  return row?.startsWith(`${loop}[`) ? parseInt(row.slice(loop.length + 1)) : undefined;
}

/** The iteration that stands for a loop: the one in focus, or else the latest. */
export function leadingIndex(state: SagaState, loop: string): number {
  return indexIn(loop, focusOf(state)) ?? Math.max(0, (state.loops[loop]?.iteration ?? 0) - 1);
}
