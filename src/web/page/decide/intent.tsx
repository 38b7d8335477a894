import type { ReactNode } from 'react';
import type { Gate } from '../../../plan';
import { DecisionDialog, type Verb } from './decision';
import { CancelDialog, RecoveryDialog, StuckDialog } from './recovery';

/** What a person has set out to do. It holds the gate as they saw it, and no update changes that. */
export type Intent =
  { to: Verb; gate: Gate } | { to: 'retry' | 'retry-undo' | 'skip-undo'; row: string } | { to: 'resume' | 'cancel' };

export function IntentDialog({ intent, onClose }: { intent: Intent; onClose: () => void }): ReactNode {
  switch (intent.to) {
    case 'resume':
      return <RecoveryDialog op="resume" onClose={onClose} />;
    case 'retry':
      return <RecoveryDialog op="retry" row={intent.row} onClose={onClose} />;
    case 'retry-undo':
    case 'skip-undo':
      return <StuckDialog skip={intent.to === 'skip-undo'} row={intent.row} onClose={onClose} />;
    case 'cancel':
      return <CancelDialog onClose={onClose} />;
    default:
      return <DecisionDialog verb={intent.to} gate={intent.gate} onClose={onClose} />;
  }
}
