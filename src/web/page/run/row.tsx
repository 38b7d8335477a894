import { Clock, RotateCw, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { addUsage, isClosed, type OutlineNode, type StepKind, type Usage } from '../../../plan';
import type { RowBrief } from '../../wire';
import { cost, plural } from '../format';
import { setParams, useParam } from '../router';
import { useMe } from '../session';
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
function spanOf({ status, started_at, ended_at }: Pick<RowBrief, 'status' | keyof Span>): Span {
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

/** The rows of one step or iteration. Each superseded row is folded away, or else follows the row that replaced it. */
export function RowLines({ node, rows }: { node: OutlineNode; rows: RowBrief[] }): ReactNode {
  const unfolded = useSupersededShown();
  const byStep = Map.groupBy(rows.toReversed(), (row) => row.step_id);
  return node.body.flatMap(({ id, name }) => {
    const own = byStep.get(id) ?? [];
    const folded = unfolded ? 0 : own.filter((row) => row.superseded && row.started_at !== null).length;
    return own
      .filter((row) => unfolded || !row.superseded)
      .map((row) => <RowLine key={row.forward_seq} row={row} name={name} folded={folded} />);
  });
}

function RowLine({ row, name, folded }: { row: RowBrief; name: string | undefined; folded: number }): ReactNode {
  const notes = [
    row.superseded && 'superseded',
    folded > 0 && `replaces ${plural(folded, 'row')}`,
    row.attempts > 1 && plural(row.attempts, 'attempt'),
    row.error?.message ?? name,
  ];
  return (
    <div className="fold-head">
      <button className={row.superseded ? 'line leaf old' : 'line leaf'} onClick={() => inspect(row)}>
        <Cells
          name={
            <>
              <code>{row.id}</code>
              <KindIcon kind={row.kind} />
            </>
          }
          note={<Text>{notes.filter(Boolean).join(' · ')}</Text>}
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

export function useSupersededShown(): boolean {
  return useParam('superseded') !== undefined;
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
