import { ChevronDown, ChevronUp } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ActView, Row, ToolCall } from '../../../plan';
import { absolute, cost, number, plural } from '../format';
import { setParams, useParam } from '../router';
import { Dialog } from '../ui/dialog';
import { Fold } from '../ui/fold';
import { Loaded, Notice } from '../ui/notice';
import { lookOfRow, LOOKS, Status, StatusIcon, UNDO_LOOKS } from '../ui/status';
import { Text } from '../ui/text';
import { Took } from '../ui/time';
import { Value } from '../ui/value';
import { usePart, useRun } from './data';
import { Decisions } from './decisions';
import { hasRun, RetryButton } from './row';

/** All that is recorded of the row that the address names. */
export function Inspector(): ReactNode {
  const seq = useParam('row');
  return seq !== undefined && /^\d+$/.test(seq) && <Drawer seq={Number(seq)} />;
}

function Drawer({ seq }: { seq: number }): ReactNode {
  const { row_count } = useRun().state;
  const query = usePart<Row>(`/rows/${seq}`);
  const step = (label: string, icon: ReactNode, to: number): ReactNode => {
    const exists = to >= 0 && to < row_count;
    return (
      <button
        className="quiet"
        aria-label={label}
        aria-disabled={!exists}
        onClick={() => exists && setParams({ row: to })}
      >
        {icon}
      </button>
    );
  };
  return (
    <Dialog drawer title={<code>{query.data?.id ?? `Row ${seq}`}</code>} onClose={() => setParams({ row: undefined })}>
      <div className="dialog-body">
        <Loaded query={query}>
          {(row) => (
            <>
              <div className="toolbar">
                <span className="pill">
                  <Status look={lookOfRow(row)} />
                </span>
                <span className="muted grow">
                  Row {number(row.forward_seq)}
                  {row.iteration !== null && ` · iteration ${row.iteration}`}
                </span>
                {hasRun(row) && <RetryButton target={row.id} labelled />}
                {step('Previous row', <ChevronUp />, seq - 1)}
                {step('Next row', <ChevronDown />, seq + 1)}
              </div>
              <Details key={row.forward_seq} row={row} />
            </>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}

function Details({ row }: { row: Row }): ReactNode {
  return (
    <>
      {row.superseded && <p className="muted">This row is superseded: a retry, resume or revision has reset it.</p>}
      <Act act={row} running={row.status === 'RUNNING'} />
      <Decisions decisions={row.decisions} />
      {row.undo && (
        <section className="undo" aria-label="Undo">
          <div className="toolbar">
            <h3 className="grow">Undo</h3>
            <Status look={UNDO_LOOKS[row.undo.status]} />
          </div>
          <Act act={row.undo} running={row.undo.status === 'RUNNING'} />
        </section>
      )}
    </>
  );
}

function Act({ act, running }: { act: ActView; running: boolean }): ReactNode {
  const { error, usage, started_at, resolved_arguments: args } = act;
  return (
    <>
      {error && (
        <Notice tone="failed">
          <code>{error.code}</code> <Text>{error.message}</Text>
        </Notice>
      )}
      {started_at !== null && (
        <dl className="figures">
          <Figure name="Started">{absolute(started_at)}</Figure>
          {(running || act.ended_at !== null) && (
            <Figure name="Took">
              <Took {...act} />
            </Figure>
          )}
          <Figure name="Attempts">{act.attempts}</Figure>
          {usage && (
            <>
              <Figure name="Model">{`${plural(usage.turns, 'turn')}, ${plural(usage.tool_calls, 'tool call')}`}</Figure>
              <Figure name="Tokens">{`${number(usage.input_tokens)} in, ${number(usage.output_tokens)} out`}</Figure>
              <Figure name="Cost">{usage.cost_usd === null ? 'unknown' : cost(usage)}</Figure>
            </>
          )}
        </dl>
      )}
      {act.prompt !== null && <Value label="Prompt" value={act.prompt} />}
      {act.script !== null && <Value label="Script" value={act.script} />}
      {args && Object.keys(args).length > 0 && <Value label="Arguments" value={args} />}
      {act.tool_calls.length > 0 && <ToolCalls calls={act.tool_calls} />}
      {act.output !== null && <Value label="Output" value={act.output} terminal />}
    </>
  );
}

function Figure({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function ToolCalls({ calls }: { calls: ToolCall[] }): ReactNode {
  return (
    <div>
      <div className="value-label">Tool calls</div>
      {calls.map((call, index) => (
        <Fold
          key={index}
          className="tool"
          summary={
            <>
              <StatusIcon look={call.failed ? LOOKS.FAILED : LOOKS.COMPLETED} />
              <code>
                <Text>{call.name}</Text>
              </code>
              {call.failed && <span className="muted">failed</span>}
            </>
          }
        >
          <Value label="Arguments" value={call.arguments} />
          <Value label="Result" value={call.result} />
        </Fold>
      ))}
    </div>
  );
}
