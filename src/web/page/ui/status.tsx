import {
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  Hand,
  LoaderCircle,
  TriangleAlert,
  Undo2,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { RowStatus, SagaStatus, UndoStatus } from '../../../plan';
import type { RowBrief } from '../../wire';

export type Tone = 'idle' | 'running' | 'waiting' | 'done' | 'failed' | 'undone';

/** How a status is shown. Each has a word and a shape, so that none depends on colour. */
export interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

export const LOOKS: Record<SagaStatus | RowStatus, Look> = {
  PENDING: { label: 'Pending', tone: 'idle', icon: CircleDashed },
  SKIPPED: { label: 'Skipped', tone: 'idle', icon: CircleMinus },
  RUNNING: { label: 'Running', tone: 'running', icon: LoaderCircle },
  AWAITING_HUMAN: { label: 'Awaiting a person', tone: 'waiting', icon: Hand },
  PAUSED: { label: 'Paused', tone: 'waiting', icon: CirclePause },
  COMPENSATING: { label: 'Undoing', tone: 'undone', icon: LoaderCircle },
  COMPENSATION_FAILED: { label: 'Undo failed', tone: 'failed', icon: TriangleAlert },
  COMPLETED: { label: 'Completed', tone: 'done', icon: CircleCheck },
  COMPENSATED: { label: 'Undone', tone: 'undone', icon: Undo2 },
  FAILED: { label: 'Failed', tone: 'failed', icon: CircleX },
};

export const UNDO_LOOKS: Record<UndoStatus, Look> = {
  PENDING: { ...LOOKS.PENDING, label: 'Not run' },
  RUNNING: LOOKS.COMPENSATING,
  COMPLETED: LOOKS.COMPENSATED,
  FAILED: LOOKS.COMPENSATION_FAILED,
  SKIPPED: { label: 'Undo skipped', tone: 'waiting', icon: TriangleAlert },
};

/** Once a row's undo has begun, that is the news. */
export function lookOfRow({ status, undo }: Pick<RowBrief, 'status' | 'undo'>): Look {
  return undo && undo.status !== 'PENDING' ? UNDO_LOOKS[undo.status] : LOOKS[status];
}

const URGENCY = [
  LOOKS.COMPENSATION_FAILED,
  LOOKS.AWAITING_HUMAN,
  LOOKS.COMPENSATING,
  LOOKS.RUNNING,
  LOOKS.FAILED,
  UNDO_LOOKS.SKIPPED,
  LOOKS.COMPENSATED,
  LOOKS.PENDING,
  LOOKS.COMPLETED,
  LOOKS.SKIPPED,
];

export function lookOfRows(rows: RowBrief[]): Look {
  const looks = new Set(rows.map(lookOfRow));
  return URGENCY.find((look) => looks.has(look)) ?? LOOKS.PENDING;
}

export function StatusIcon({ look: { icon: Icon, tone } }: { look: Look }): ReactNode {
  return <Icon data-tone={tone} className={Icon === LoaderCircle ? 'status-icon spin' : 'status-icon'} />;
}

export function Status({ look }: { look: Look }): ReactNode {
  return (
    <span className="status" data-tone={look.tone}>
      <StatusIcon look={look} />
      {look.label}
    </span>
  );
}
