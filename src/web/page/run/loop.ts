import { isClosed, type OutlineNode, type SagaState } from '../../../plan';
import { indexIn } from '../../focus';
import type { RowBrief } from '../../wire';
import { number, plural } from '../format';
import { lookOfRows, LOOKS, type Look } from '../ui/status';

/** A loop's own status says how it ended, and nothing of gates or undo. `rows` are those of its leading iteration. */
export function lookOfLoop(state: SagaState, id: string, rows: RowBrief[]): Look {
  const within = (row: string): boolean => row === id || indexIn(id, row) !== undefined;
  const status = state.loops[id]?.status;
  if (state.stuck.some(({ row }) => within(row))) return LOOKS.COMPENSATION_FAILED;
  if (state.gates.some(({ row }) => within(row))) return LOOKS.AWAITING_HUMAN;
  if (state.status === 'COMPENSATING' && within(state.remaining_undo[0] ?? '')) return LOOKS.COMPENSATING;
  if (status === 'exhausted') return { ...LOOKS.FAILED, label: 'Ran out' };
  if (within(state.error?.message.split(': ')[0] ?? '')) return LOOKS.FAILED;
  if (status === 'skipped') return LOOKS.SKIPPED;
  if (status === 'pending') return unreached(state);
  if (status === 'running' && !state.error) return LOOKS.RUNNING;
  const look = lookOfRows(rows);
  if (![LOOKS.COMPLETED, LOOKS.PENDING, LOOKS.SKIPPED].includes(look)) return look;
  return status === 'exited' ? LOOKS.COMPLETED : { ...LOOKS.SKIPPED, label: 'Stopped' };
}

/** The look of a step that has no row. */
export function unreached({ status }: SagaState): Look {
  return isClosed(status) ? { ...LOOKS.SKIPPED, label: 'Not reached' } : LOOKS.PENDING;
}

export function describeLoop(loop: NonNullable<OutlineNode['loop']>, iterations: number | undefined): string {
  const most = number(loop.maxIterations);
  if (loop.mode === 'foreach') return iterations ? `foreach · ${plural(iterations, 'iteration')}` : 'foreach';
  return `${loop.mode} · ${iterations ? `${number(iterations)} of ` : ''}at most ${most}`;
}
