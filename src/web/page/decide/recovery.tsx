import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { isClosed, type RecoveryOp, type RecoveryPreview } from '../../../plan';
import { get, sagaPath } from '../api';
import { useRun } from '../run/data';
import { RowIds } from '../ui/callout';
import { FormDialog } from '../ui/dialog';
import { TextField } from '../ui/field';
import { Loaded, Notice } from '../ui/notice';
import { useSend } from './send';

interface Closable {
  onClose: () => void;
}

export function RecoveryDialog({ op, row, onClose }: Closable & { op: RecoveryOp; row?: string }): ReactNode {
  const { state, stamp, propose } = useRun();
  const [reason, setReason] = useState('');
  const send = useSend(op, () => ({ row, reason, stamp }), onClose);
  const query = useQuery({
    queryKey: ['preview', state.id, op, row, stamp],
    queryFn: () => get<RecoveryPreview>(`${sagaPath(state.id)}/preview`, { op, row }),
    staleTime: Infinity,
  });
  const preview = query.data;
  // A refusal may end by naming the retry that would do instead.
  const instead = preview?.accepted === false ? /run: retry (\S+)$/.exec(preview.cause)?.[1] : undefined;
  const verb = op === 'retry' ? 'Retry' : 'Resume';
  return (
    <FormDialog
      title={
        <>
          {verb} {row === undefined ? 'the saga' : <code>{row}</code>}
        </>
      }
      verb={preview?.accepted && preview.undo_count > 0 ? `Undo and ${op}` : verb}
      blocked={!preview?.accepted}
      action={send}
      onClose={onClose}
    >
      <Loaded query={query}>
        {(loaded) =>
          loaded.accepted ? (
            <>
              <Consequences preview={loaded} />
              <TextField label="Reason" optional value={reason} onChange={setReason} />
            </>
          ) : (
            <Notice tone="waiting">This would be refused: {loaded.cause}</Notice>
          )
        }
      </Loaded>
      {instead !== undefined && (
        <div className="buttons">
          <button type="button" onClick={() => propose({ to: 'retry', row: instead })}>
            Look at a retry of <code>{instead}</code>
          </button>
        </div>
      )}
    </FormDialog>
  );
}

function Consequences({ preview }: { preview: RecoveryPreview & { accepted: true } }): ReactNode {
  return (
    <>
      {preview.undo_count === 0 && <p>Nothing will be undone.</p>}
      <RowIds label="Undone first, in this order" ids={preview.undo} count={preview.undo_count} />
      <RowIds label="Run again" ids={preview.repeat} count={preview.repeat_count} />
      {preview.irreversible_count > 0 && (
        <Notice tone="waiting">
          <RowIds
            label="Not undone, so their effect will happen twice"
            ids={preview.irreversible}
            count={preview.irreversible_count}
          />
        </Notice>
      )}
    </>
  );
}

export function StuckDialog({ skip, row, onClose }: Closable & { skip: boolean; row: string }): ReactNode {
  const { state, stamp } = useRun();
  const [reason, setReason] = useState('');
  const send = useSend(skip ? 'skip-undo' : 'retry', () => ({ row, reason, stamp }), onClose);
  const verb = skip ? 'Skip the undo' : 'Retry the undo';
  return (
    <FormDialog
      title={
        <>
          {verb} of <code>{row}</code>
        </>
      }
      verb={verb}
      danger={skip}
      blocked={!state.stuck.some((each) => each.row === row) && 'This undo is no longer stuck.'}
      action={send}
      onClose={onClose}
    >
      <p>
        {skip
          ? "This row's effect will stand, unless you have undone it by hand. The other undos then go on."
          : 'The undo runs again with the same arguments. If it succeeds, the other undos go on.'}
      </p>
      <TextField label="Reason" optional={!skip} value={reason} onChange={setReason} />
    </FormDialog>
  );
}

export function CancelDialog({ onClose }: Closable): ReactNode {
  const { state } = useRun();
  const send = useSend('cancel', () => ({}), onClose);
  return (
    <FormDialog
      title="Cancel the saga"
      verb="Cancel and undo"
      danger
      blocked={isClosed(state.status) && 'The saga has closed already.'}
      action={send}
      onClose={onClose}
    >
      <p>
        Open gates close, and running steps are told to stop. Then all that took effect is undone, the latest first.
      </p>
      <RowIds label="To undo, in order" ids={state.remaining_undo} count={state.remaining_undo_count} />
    </FormDialog>
  );
}
