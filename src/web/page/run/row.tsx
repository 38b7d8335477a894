import { Clock, RotateCw, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { addUsage, isClosed, type StepKind, type Usage } from '../../../plan';
import type { RowBrief } from '../../wire';
import { cost, plural } from '../format';
import { setParams } from '../router';
import { useMe } from '../session';
import { Fold } from '../ui/fold';
import { lookOfRow, Status, type Look } from '../ui/status';
import { Text } from '../ui/text';
import { Took, type Span } from '../ui/time';
import { useRun } from './data';

export function inspect({ forward_seq }: RowBrief): void {
  setParams({ row: forward_seq });
}

/** By the id of their top-level step. */
export function byNode(rows: RowBrief[]): Map<string, RowBrief[]> {
  return Map.groupBy(rows, (row) => row.loop_id ?? row.id);
}

export function KindIcon({ kind }: { kind: StepKind }): ReactNode {
  if (kind === 'commit') return null;
  const [Icon, label] = kind === 'reason' ? [Sparkles, 'asks a model'] : [Clock, 'sleeps'];
  return <Icon className="trait" role="img" aria-label={label} />;
}

/** When a row's work ran. A row that waits for a person, or to be resumed, is not taking time. */
export function spanOf({ status, started_at, ended_at }: Pick<RowBrief, 'status' | keyof Span>): Span {
  return { started_at: ended_at === null && status !== 'RUNNING' ? null : started_at, ended_at };
}

export function totalsOf(rows: RowBrief[]): { span: Span; usage: Usage | null } {
  const spans = rows.map(spanOf).filter(({ started_at }) => started_at !== null);
  const ends = spans.map(({ ended_at }) => ended_at);
  return {
    span: { started_at: spans[0]?.started_at ?? null, ended_at: ends.includes(null) ? null : (ends.at(-1) ?? null) },
    usage: rows.reduce<Usage | null>((sum, { usage }) => (usage ? addUsage(sum, usage) : sum), null),
  };
}

interface CellsProps {
  name: ReactNode;
  note?: ReactNode;
  look: Look;
  span?: Span;
  usage?: Usage | null;
}

/** The columns that a row, an iteration and a loop have in common. */
export function Cells({ name, note, look, span, usage }: CellsProps): ReactNode {
  return (
    <>
      <span className="name">{name}</span>
      <span className="note muted">{note}</span>
      <span className="figure cost muted">{usage && cost(usage)}</span>
      <span className="figure took muted">{span && <Took {...span} />}</span>
      <Status look={look} />
    </>
  );
}

export function RowLine({ row, name }: { row: RowBrief; name?: string }): ReactNode {
  const attempts = row.attempts > 1 ? plural(row.attempts, 'attempt') : undefined;
  return (
    <div className="fold-head">
      <button className="line leaf" onClick={() => inspect(row)}>
        <Cells
          name={
            <>
              <code>{row.id}</code>
              <KindIcon kind={row.kind} />
            </>
          }
          note={<Text>{[attempts, row.error?.message ?? name].filter(Boolean).join(' · ')}</Text>}
          look={lookOfRow(row)}
          span={spanOf(row)}
          usage={row.usage}
        />
      </button>
      {hasRun(row) && <RetryButton target={row.id} />}
    </div>
  );
}

export function hasRun({ status, superseded, started_at }: RowBrief): boolean {
  return !superseded && (started_at !== null || status === 'FAILED');
}

/** Those of the rows that are superseded, folded away. */
export function Superseded(props: { rows: RowBrief[] }): ReactNode {
  const rows = props.rows.filter((row) => row.superseded);
  if (rows.length === 0) return null;
  return (
    <Fold className="superseded" summary={<span className="muted">{plural(rows.length, 'superseded row')}</span>}>
      {rows.map((row) => (
        <RowLine key={row.forward_seq} row={row} />
      ))}
    </Fold>
  );
}

/** `target` is a row, an iteration or a loop. */
export function RetryButton({ target, labelled }: { target: string; labelled?: boolean }): ReactNode {
  const { state, propose } = useRun();
  if (!useMe().operator || !(state.status === 'PAUSED' || isClosed(state.status))) return null;
  return (
    <button
      className={labelled ? undefined : 'quiet retry'}
      aria-label={`Retry ${target}`}
      title={`Retry ${target}`}
      onClick={() => propose({ to: 'retry', row: target })}
    >
      <RotateCw />
      {labelled && 'Retry'}
    </button>
  );
}
