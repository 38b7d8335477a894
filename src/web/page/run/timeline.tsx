import type { CSSProperties, ReactNode } from 'react';
import { focusOf } from '../../focus';
import type { RowBrief } from '../../wire';
import { duration } from '../format';
import { Loaded } from '../ui/notice';
import { Pager, usePaging } from '../ui/pager';
import { lookOfRow, LOOKS, StatusIcon, UNDO_LOOKS, type Tone } from '../ui/status';
import { useNow, type Span } from '../ui/time';
import { usePart, useRun } from './data';
import { inspect, useSupersededShown } from './row';
import { scaleOf, type Interval, type Scale } from './scale';

const ROWS_ON_A_PAGE = 100;

interface Bar {
  kind: 'work' | 'undo';
  tone: Tone;
  interval: Interval;
}

/** Rows in the order that they were minted, against time. Parallel items overlap, and the undo climbs back up. */
export function Timeline({ current }: { current: RowBrief[] }): ReactNode {
  const { state } = useRun();
  const focus = focusOf(state);
  const leading = current.find(({ id }) => id === focus) ?? current.find(({ status }) => status === 'RUNNING');
  const paging = usePaging(state.row_count, ROWS_ON_A_PAGE, leading?.forward_seq ?? state.row_count - 1);
  const query = usePart<RowBrief[]>('/rows', { from: paging.from, limit: ROWS_ON_A_PAGE });
  return (
    <div className="card timeline">
      <Pager paging={paging} noun="row" base={0} />
      <Loaded query={query}>{(rows) => <Chart rows={rows} />}</Loaded>
    </div>
  );
}

function Chart({ rows }: { rows: RowBrief[] }): ReactNode {
  const unfolded = useSupersededShown();
  const moving = rows.some(({ status, undo }) => status === 'RUNNING' || undo?.status === 'RUNNING');
  const now = useNow(moving ? 500 : undefined);
  const lanes = rows.filter((row) => unfolded || !row.superseded).map((row) => ({ row, bars: barsOf(row, now) }));
  const scale = scaleOf(lanes.flatMap(({ bars }) => bars.map(({ interval }) => interval)));
  return (
    <>
      <div className="toolbar legend">
        <span>
          <i className="bar work" data-tone="done" /> Work
        </span>
        <span>
          <i className="bar undo" data-tone="undone" /> Undo
        </span>
        {scale.end > 0 && (
          <span className="origin">{`${duration(scale.end - scale.start)} from ${new Date(scale.start).toLocaleString()}`}</span>
        )}{' '}
      </div>
      <div className="lanes">
        <Axis scale={scale} />
        {lanes.map(({ row, bars }) => {
          const look = lookOfRow(row);
          const times = bars.map(({ kind, interval: [start, end] }) => `${kind} ${duration(end - start)}`);
          const label = [row.id, look.label, ...(row.superseded ? ['superseded'] : []), ...times].join(', ');
          return (
            <button
              key={row.forward_seq}
              className={row.superseded ? 'lane old' : 'lane'}
              aria-label={label}
              title={label}
              onClick={() => inspect(row)}
            >
              <span className="name">
                <StatusIcon look={look} />
                <code>{row.id}</code>
              </span>
              <span className="track">
                {bars.map(({ kind, tone, interval }) => (
                  <i key={kind} className={`bar ${kind}`} data-tone={tone} style={place(scale, interval)} />
                ))}
              </span>
            </button>
          );
        })}
      </div>
    </>
  );
}

function Axis({ scale }: { scale: Scale }): ReactNode {
  const { start, ticks, folds } = scale;
  return (
    <div className="axis">
      {ticks.map((time) => (
        <div key={time} className="tick" style={place(scale, [time, time])}>
          <small>{duration(time - start).replace(/\.0| 0 \w+$|(?<=^0) ms/, '')}</small>
        </div>
      ))}
      {folds.map(([from, to]) => (
        <div key={from} className="gap" style={place(scale, [from, to])}>
          <small>{duration(to - from)} idle</small>
        </div>
      ))}
    </div>
  );
}

function place({ at }: Scale, [start, end]: Interval): CSSProperties {
  return { left: `${at(start) * 100}%`, width: `${(at(end) - at(start)) * 100}%` };
}

function barsOf(row: RowBrief, now: number): Bar[] {
  const bar = (kind: Bar['kind'], tone: Tone, { started_at, ended_at }: Span): Bar[] => {
    if (started_at === null) return [];
    const start = Date.parse(started_at);
    const running = (kind === 'work' ? row : row.undo)?.status === 'RUNNING';
    const end = running ? Math.max(now, start) : Date.parse(ended_at ?? started_at);
    return [{ kind, tone, interval: [start, end] }];
  };
  // The bar of the work shows how the work went, whatever became of it since.
  const { tone } = LOOKS[row.status === 'COMPENSATED' ? (row.error ? 'FAILED' : 'COMPLETED') : row.status];
  return [...bar('work', tone, row), ...(row.undo ? bar('undo', UNDO_LOOKS[row.undo.status].tone, row.undo) : [])];
}
