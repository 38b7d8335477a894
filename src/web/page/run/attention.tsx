import { Ban, CircleX, RotateCw, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SagaError, SagaStatus } from '../../../plan';
import type { RowBrief } from '../../wire';
import { Gates } from '../decide/gate';
import { useMe } from '../session';
import { Callout, RowIds } from '../ui/callout';
import { Text } from '../ui/text';
import { useRun } from './data';
import { inspect, RetryButton } from './row';

/** What a person must know or do, the most pressing first. */
export function Attention({ rows }: { rows: RowBrief[] }): ReactNode {
  const { stuck, error } = useRun().state;
  return (
    <>
      {stuck.map(({ row, cause }) => (
        <Stuck key={row} row={row} cause={cause} />
      ))}
      <Gates />
      {error && <Failure error={error} row={rows.find(({ id }) => error.message.startsWith(`${id}: `))} />}
    </>
  );
}

function Stuck({ row, cause }: { row: string; cause: string }): ReactNode {
  const { state, propose } = useRun();
  const title = (
    <>
      The undo is stuck at <code>{row}</code>
    </>
  );
  return (
    <Callout tone="failed" icon={TriangleAlert} title={title}>
      <p className="message">
        <Text>{cause}</Text>
      </p>
      <RowIds label="Still to undo, in order" ids={state.remaining_undo} count={state.remaining_undo_count} />
      {useMe().operator ? (
        <div className="buttons">
          <button className="primary" onClick={() => propose({ to: 'retry-undo', row })}>
            <RotateCw /> Retry the undo
          </button>
          <button onClick={() => propose({ to: 'skip-undo', row })}>Skip the undo</button>
        </div>
      ) : (
        <p className="muted">An operator must retry this undo, or skip it.</p>
      )}
    </Callout>
  );
}

const AFTERMATH: Partial<Record<SagaStatus, string>> = {
  RUNNING: 'The steps that are still running will settle, and then the saga will pause.',
  PAUSED: 'The saga is paused, and has not been undone.',
  COMPENSATING: 'What took effect is being undone, the latest first.',
  COMPENSATED: 'The undo has finished.',
  FAILED: 'No undo ran.',
};

function Failure({ error, row }: { error: SagaError; row: RowBrief | undefined }): ReactNode {
  const { state } = useRun();
  const cancelled = error.code === 'CANCELLED';
  const title = cancelled ? (
    'Cancelled'
  ) : (
    <>
      Failed{' '}
      {row && (
        <>
          at <code>{row.id}</code>
        </>
      )}
    </>
  );
  const label = state.status === 'COMPENSATING' ? 'Still to undo, in order' : 'In effect, and not undone';
  return (
    <Callout
      tone={cancelled ? 'idle' : 'failed'}
      icon={cancelled ? Ban : CircleX}
      title={title}
      subtitle={<code className="muted">{error.code}</code>}
    >
      <p className="message">
        <Text>{error.message.slice(row ? `${row.id}: `.length : 0)}</Text>
      </p>
      {AFTERMATH[state.status] && <p className="muted">{AFTERMATH[state.status]}</p>}
      {state.stuck.length === 0 && (
        <RowIds label={label} ids={state.remaining_undo} count={state.remaining_undo_count} />
      )}
      {row && (
        <div className="buttons">
          <button onClick={() => inspect(row)}>See the row</button>
          <RetryButton target={row.id} labelled />
        </div>
      )}
    </Callout>
  );
}
