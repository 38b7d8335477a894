import { Repeat } from 'lucide-react';
import type { ReactNode } from 'react';
import type { OutlineNode } from '../../../plan';
import { focusOf, indexIn, leadingIndex } from '../../focus';
import type { RowBrief } from '../../wire';
import { Fold } from '../ui/fold';
import { Loaded } from '../ui/notice';
import { Pager, usePaging } from '../ui/pager';
import { lookOfRow, lookOfRows, LOOKS } from '../ui/status';
import { usePart, useRun } from './data';
import { Decisions } from './decisions';
import { describeLoop, lookOfLoop, unreached } from './loop';
import { byNode, Cells, hasRun, RetryButton, RowLines, totalsOf, useSupersededShown } from './row';

const ROWS_ON_A_PAGE = 500;
const MAX_ITERATIONS_ON_A_PAGE = 20;
/** A loop of so few rows is shown unfolded. */
const FEW_ROWS = 8;
/** Beyond so many loops, only those that are running are unfolded. */
const FEW_LOOPS = 10;

interface NodeProps {
  node: OutlineNode;
  rows: RowBrief[];
}

const currentOf = (rows: RowBrief[]): RowBrief[] => rows.filter((row) => !row.superseded);

/** The rows of a saga, each under its step, or under its loop and iteration. */
export function Steps({ overview }: { overview: RowBrief[] }): ReactNode {
  const rowsOf = byNode(overview);
  return (
    <div className="card tree">
      {useRun().outline.map((node) => {
        const props = { node, rows: rowsOf.get(node.id) ?? [] };
        return <div key={node.id}>{node.loop ? <Loop {...props} loop={node.loop} /> : <Step {...props} />}</div>;
      })}
    </div>
  );
}

function Step({ node, rows }: NodeProps): ReactNode {
  const { state } = useRun();
  return (
    <>
      {currentOf(rows).length === 0 && (
        <div className="fold-head">
          <div className="line leaf">
            <Cells name={<code>{node.id}</code>} note={node.body[0]?.name} look={unreached(state)} />
          </div>
        </div>
      )}
      <RowLines node={node} rows={rows} />
    </>
  );
}

function Loop({ node, loop, rows }: NodeProps & { loop: NonNullable<OutlineNode['loop']> }): ReactNode {
  const { state, outline } = useRun();
  const { iteration = 0, usage, status, decisions = [] } = state.loops[node.id] ?? {};
  const few = outline.filter((each) => each.loop).length <= FEW_LOOPS;
  const name = (
    <>
      <code>{node.id}</code>
      <Repeat className="trait" role="img" aria-label="loop" />
    </>
  );
  const look = lookOfLoop(state, node.id, currentOf(rows));
  return (
    <Fold
      className="loop"
      wanted={iteration > 0 && (few || status === 'running')}
      summary={<Cells name={name} note={describeLoop(loop, iteration)} look={look} usage={usage} />}
      actions={status !== 'pending' && <RetryButton target={node.id} />}
    >
      <Decisions decisions={decisions} />
      <Iterations node={node} count={iteration} />
    </Fold>
  );
}

function Iterations({ node, count }: { node: OutlineNode; count: number }): ReactNode {
  const { state } = useRun();
  const size = Math.min(MAX_ITERATIONS_ON_A_PAGE, Math.floor(ROWS_ON_A_PAGE / node.body.length));
  const paging = usePaging(count, size, leadingIndex(state, node.id));
  const query = usePart<RowBrief[]>(`/loops/${encodeURIComponent(node.id)}`, { from: paging.from, limit: size });
  const focus = indexIn(node.id, focusOf(state));
  const few = count * node.body.length <= FEW_ROWS;
  return (
    <>
      <Pager paging={paging} noun="iteration" base={1} />
      <Loaded query={query}>
        {(rows) => {
          const iterations = [...Map.groupBy(rows, ({ iteration }) => (iteration ?? 1) - 1)].sort(([a], [b]) => a - b);
          if (iterations.length === 0) return <p className="muted blank">No iteration has begun.</p>;
          return iterations.map(([index, own]) => {
            // A long undo would otherwise leave every iteration unfolded behind it.
            const pressing = index === focus && state.status !== 'COMPENSATING';
            return <Iteration key={index} node={node} index={index} rows={own} wanted={few || pressing} />;
          });
        }}
      </Loaded>
    </>
  );
}

function Iteration({ node, index, rows, wanted }: NodeProps & { index: number; wanted: boolean }): ReactNode {
  const current = currentOf(rows);
  const lines = <RowLines node={node} rows={rows} />;
  if (!useSupersededShown() && current.length === 0) return null;
  if (node.loop?.ids === 'self') return lines;
  const look = current.length > 0 ? lookOfRows(current) : { ...LOOKS.SKIPPED, label: 'Superseded' };
  const id = `${node.id}[${index}]`;
  const ticks = (
    <span className="ticks">
      <span>iteration {index + 1}</span>
      {current.map((row) => (
        <i key={row.forward_seq} data-tone={lookOfRow(row).tone} title={`${row.step_id}: ${lookOfRow(row).label}`} />
      ))}
    </span>
  );
  return (
    <Fold
      className="iteration"
      wanted={wanted || look === LOOKS.FAILED}
      summary={<Cells name={<code>{id}</code>} note={ticks} look={look} {...totalsOf(current)} />}
      actions={current.some(hasRun) && <RetryButton target={id} />}
    >
      {lines}
    </Fold>
  );
}
