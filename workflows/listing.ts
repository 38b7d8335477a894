import { defineSearchAttributeKey } from '@temporalio/common';
import { log, metricMeter, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { statusOf, summariseGate, type Saga } from '../src/engine';
import {
  byteSize,
  clip,
  KiB,
  type GateSummary,
  SEARCH_ATTRIBUTES,
  type Notice,
  type SagaMemo,
  type SagaSummary,
  type Settings,
} from '../src/plan';
import { EVENTS, type History } from './history';

/** A page of a list must fit one message. */
const GATES_BYTES = 8 * KiB;
const MAX_MESSAGE = 500;

function firstGates(saga: Saga): GateSummary[] {
  const listed: GateSummary[] = [];
  let room = GATES_BYTES;
  for (const gate of saga.state.gates) {
    const summary = summariseGate(saga, gate);
    summary.message &&= clip(summary.message, MAX_MESSAGE);
    room -= byteSize(summary);
    if (room < 0) break;
    listed.push(summary);
  }
  return listed;
}

function summaryOf(saga: Saga): SagaSummary {
  const { gates, error } = saga.state;
  return {
    blueprint: saga.plan.name,
    status: statusOf(saga),
    code: error?.code ?? null,
    gates: firstGates(saga),
    gate_count: gates.length,
  };
}

/** Keeps the memo, from which sagas are listed, true. Temporal bills each upsert, so there is none for a step. */
export class Listing {
  private shown = '';

  constructor(
    private readonly settings: Pick<Settings, 'searchAttributes'>,
    private readonly history: History,
  ) {}

  update(saga: Saga): void {
    const { gates, error } = saga.state;
    const now = `${statusOf(saga)} ${error?.code ?? ''} ${gates.length} ${gates.at(-1)?.id ?? ''}`;
    if (now === this.shown) return;
    this.shown = now;
    const summary = summaryOf(saga);
    this.show(summary, summary.status === 'COMPLETED');
  }

  /** Of a workflow that `completes`, Temporal's own status says enough. */
  show(summary: SagaSummary, completes = false): void {
    const { memo, typedSearchAttributes } = workflowInfo();
    const same = JSON.stringify((memo as SagaMemo | undefined)?.sagaloop) === JSON.stringify(summary);
    if (!same && (!completes || !memo?.sagaloop)) {
      upsertMemo({ sagaloop: summary } satisfies SagaMemo);
      this.history.send(EVENTS.upsert, byteSize(summary));
    }
    if (!this.settings.searchAttributes) return;
    const changes = (['blueprint', 'status'] as const)
      .map((field) => ({ key: defineSearchAttributeKey(SEARCH_ATTRIBUTES[field], 'KEYWORD'), value: summary[field] }))
      .filter(({ key, value }) => typedSearchAttributes.get(key) !== value);
    if (changes.length > 0) upsertSearchAttributes(changes);
  }
}

/** The SDK drops logs and metrics while it replays. */
export function report({ event, saga_id: sagaId, blueprint, status, error, gate, stuck }: Notice): void {
  const fields = { sagaId, blueprint, status, code: error?.code, rowId: (gate ?? stuck)?.row };
  switch (event) {
    case 'gate_opened':
      return log.info('Gate opened', fields);
    case 'paused':
      return log.warn('Saga paused', fields);
    case 'undo_failed':
      metricMeter.createCounter('sagaloop_failed_undos', undefined, 'Undos left to an operator').add(1, { blueprint });
      return log.error('Undo failed', fields);
    case 'ended':
      metricMeter.createCounter('sagaloop_sagas', undefined, 'Sagas that have ended').add(1, { blueprint, status });
      return log.info('Saga ended', fields);
  }
}
