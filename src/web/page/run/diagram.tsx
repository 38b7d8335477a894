import { Hand, Repeat, Undo2 } from 'lucide-react';
import { useEffect, useMemo, useRef, type ReactNode } from 'react';
import type { Outline, OutlineNode, SagaState } from '../../../plan';
import { focusOf } from '../../focus';
import type { RowBrief } from '../../wire';
import { lookOfRow, LOOKS, StatusIcon, type Look } from '../ui/status';
import { bodyOf, layOut, MAX_BODY_SHOWN } from './layout';
import { describeLoop, lookOfLoop, unreached } from './loop';
import { byNode, inspect, KindIcon } from './row';

interface Live {
  state: SagaState;
  rows: RowBrief[];
}

type Step = OutlineNode['body'][number];

/** A blueprint's steps, with the state of a saga if one is given. */
export function Diagram({ outline, live }: { outline: Outline; live?: Live }): ReactNode {
  const { width, height, boxes, edges } = useMemo(() => layOut(outline), [outline]);
  const rowsOf = byNode(live?.rows ?? []);
  const frame = useRef<HTMLDivElement>(null);
  const focus = boxes[live ? leadingNode(outline, live) : -1];
  useEffect(() => {
    const { current } = frame;
    if (!current || !focus) return;
    const { clientWidth, clientHeight } = current;
    current.scrollTo(focus.x + (focus.width - clientWidth) / 2, focus.y + (focus.height - clientHeight) / 2);
  }, [focus]);

  return (
    <div className="card diagram" ref={frame} role="group" aria-label="Diagram" tabIndex={0}>
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          <marker id="arrow" viewBox="0 0 6 8" refX="6" refY="4" markerWidth="4" markerHeight="6">
            <path d="M0 0 6 4 0 8Z" />
          </marker>
          {edges.map((edge, at) => (
            <path key={at} d={edge} markerEnd="url(#arrow)" />
          ))}
        </svg>
        {outline.map((node, at) => (
          <div key={node.id} className="node" style={styleOf(boxes[at])}>
            <Node node={node} live={live && { state: live.state, rows: rowsOf.get(node.id) ?? [] }} />
          </div>
        ))}
      </div>
    </div>
  );
}

function styleOf({ x = 0, y = 0, width = 0, height = 0 } = {}): object {
  return { left: x, top: y, width, height };
}

function leadingNode(outline: Outline, { state, rows }: Live): number {
  const running = rows.find(({ status }) => status === 'RUNNING');
  const id = (focusOf(state) ?? running?.id)?.split('[')[0];
  return outline.findIndex((node) => node.id === id);
}

function Node({ node, live }: { node: OutlineNode; live: Live | undefined }): ReactNode {
  const { id, loop } = node;
  const body = bodyOf(node);
  const own = body.length === 0 ? node.body[0] : undefined;
  const row = own && live?.rows[0];
  const look = live && (loop ? lookOfLoop(live.state, id, live.rows) : row ? lookOfRow(row) : unreached(live.state));
  const caption = loop ? describeLoop(loop, live?.state.loops[id]?.iteration) : (look?.label ?? own?.name ?? own?.kind);

  // A long body shows the steps round the one that is of most interest.
  const looks = body.map((step) => live?.rows.find(({ step_id }) => step_id === step.id));
  const settled = [LOOKS.COMPLETED, LOOKS.SKIPPED, LOOKS.COMPENSATED];
  const leading = looks.findIndex((each) => each && !settled.includes(lookOfRow(each)));
  const shown = body.length > MAX_BODY_SHOWN + 1 ? MAX_BODY_SHOWN : body.length;
  const from = Math.max(0, Math.min(leading - 2, body.length - shown));

  return (
    <div data-tone={look?.tone ?? 'idle'}>
      <Part className="node-head" id={id} look={look} row={row} step={own} caption={caption}>
        {loop?.gated && <Hand className="trait" role="img" aria-label="has a gate" />}
        {loop && <Repeat className="trait" role="img" aria-label="loop" />}
      </Part>
      {body.length > 0 && (
        <div className="node-body">
          {body.slice(from, from + shown).map((step, at) => {
            const stepRow = looks[from + at];
            const stepLook = live && (stepRow ? lookOfRow(stepRow) : unreached(live.state));
            return <Part key={step.id} className="node-step" id={step.id} look={stepLook} row={stepRow} step={step} />;
          })}
          {shown < body.length && (
            <small className="node-step">{`steps ${from + 1}–${from + shown} of ${body.length}`}</small>
          )}
        </div>
      )}
    </div>
  );
}

interface PartProps {
  className: string;
  id: string;
  look: Look | undefined;
  row: RowBrief | undefined;
  step: Step | undefined;
  caption?: string;
  children?: ReactNode;
}

function Part({ className, id, look, row, step, caption, children }: PartProps): ReactNode {
  const Tag = row ? 'button' : 'div';
  return (
    <Tag
      className={className}
      title={look ? `${row?.id ?? id}: ${look.label}` : id}
      onClick={row && (() => inspect(row))}
    >
      {look && <StatusIcon look={look} />}
      <span className="grow">
        <span className="node-name">
          <code>{id}</code>
          {step && <KindIcon kind={step.kind} />}
          {step?.gated && <Hand className="trait" role="img" aria-label="has a gate" />}
          {step?.undo && <Undo2 className="trait" role="img" aria-label="has an undo" />}
          {children}
        </span>
        {caption !== undefined && <small>{caption}</small>}
      </span>
    </Tag>
  );
}
