import { randomUUID } from 'node:crypto';
import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import {
  bareSummary,
  QUERIES,
  WORKFLOWS,
  type Receipt,
  type RecoverRequest,
  type RecoveryOp,
  type RecoveryPreview,
  type SagaState,
  type SignalName,
  type SignalPayload,
} from '../plan';
import { refused, SagaClientError } from './errors';
import type { Closed, Location, Remote } from './remote';

/** Who asks, and why. */
export interface By {
  actor: string;
  roles?: string[];
  reason?: string;
  /** The gate that was shown. Without it, the decision is for the gate that is open now. */
  gateId?: string;
  /** A request that is sent twice with the same one counts once. */
  requestId?: string;
}

type Payload = SignalPayload & { request_id: string };

export function payloadOf(
  row: string | undefined,
  { gateId, requestId, ...rest }: By & Partial<SignalPayload>,
): Payload {
  const { actor, roles, reason, text, guidance, output } = rest;
  return { row, actor, roles, reason, text, guidance, output, gate_id: gateId, request_id: requestId || randomUUID() };
}

function receiptIn({ ending, declined }: Closed, requestId: string): Receipt | undefined {
  if (declined?.request_id === requestId) return declined.receipt;
  return ending?.receipts.findLast(([id]) => id === requestId)?.[1];
}

function accept(receipt: Receipt): void {
  if (!receipt.accepted) throw refused(receipt.cause);
}

/** Waits until the saga has accepted the request, and throws if it has not. */
async function confirm(remote: Remote, at: Location, requestId: string): Promise<void> {
  const ended = (closed: Closed): Receipt => {
    const status = closed.ending?.record.state.status ?? 'terminated';
    return receiptIn(closed, requestId) ?? { accepted: false, cause: `the saga has closed as ${status}` };
  };
  try {
    accept(await remote.ask(at, () => remote.query<Receipt | null>(undefined, QUERIES.receipt, requestId), ended));
  } catch (thrown) {
    if (!(thrown instanceof SagaClientError && thrown.code === 'NO_WORKER')) throw thrown;
    throw new SagaClientError(
      'NO_WORKER',
      `${thrown.message} The request was sent, and the next worker will take it up.`,
    );
  }
}

async function send(remote: Remote, at: Location, name: SignalName, payload: Payload): Promise<void> {
  const sent =
    at.open &&
    (await remote.signal(name, payload).then(
      () => true,
      (thrown: unknown) => {
        if (thrown instanceof WorkflowNotFoundError) return false;
        throw thrown;
      },
    ));
  await confirm(remote, { ...at, open: sent }, payload.request_id);
}

/** The memo has the first gates, which saves a query. */
async function openGateId(remote: Remote, at: Location, row: string | undefined): Promise<string | undefined> {
  const { gates, gate_count } = at.summary;
  const listed = gates.find((gate) => gate.row === row);
  if (listed || gates.length === gate_count || !at.open) return listed?.gate_id;
  const state = await remote.askWorker(at.taskQueue, () => remote.query<SagaState>(undefined, QUERIES.state));
  return state.gates.find((gate) => gate.row === row)?.gate_id;
}

export async function decide(remote: Remote, name: SignalName, payload: Payload): Promise<void> {
  const at = await remote.locate();
  const gate_id = name === 'skip_undo' ? undefined : (payload.gate_id ?? (await openGateId(remote, at, payload.row)));
  await send(remote, at, name, { ...payload, gate_id });
}

function previewClosed(
  remote: Remote,
  at: Location,
  closed: Closed,
  op: RecoveryOp,
  row?: string,
): Promise<RecoveryPreview> {
  if (closed.ending?.resumable) {
    return remote.askWorker(at.taskQueue, () => remote.query(closed.run, QUERIES.preview, op, row ?? null));
  }
  const cause = `the saga ${closed.ending ? 'never began' : 'was terminated'}, so there is nothing to go on from`;
  return Promise.resolve({ accepted: false, cause });
}

export async function preview(remote: Remote, op: RecoveryOp, row?: string): Promise<RecoveryPreview> {
  const at = await remote.locate();
  return remote.ask<RecoveryPreview>(
    at,
    () => remote.query(undefined, QUERIES.preview, op, row ?? null),
    (closed) => previewClosed(remote, at, closed, op, row),
  );
}

/** Signals an open saga. For a closed one it starts a new run, but only if the request stands to be accepted. */
export async function recover(client: Client, remote: Remote, op: RecoveryOp, payload: Payload): Promise<void> {
  const at = await remote.locate();
  if (at.open) return send(remote, at, op, payload);
  const { row, actor, reason, request_id } = payload;
  const closed = await remote.closed(at.run);
  const earlier = receiptIn(closed, request_id);
  if (earlier) return accept(earlier);
  accept(await previewClosed(remote, at, closed, op, row));

  const request: RecoverRequest = { recover: { op, row, actor, reason, request_id, after_run: closed.run } };
  const memo = { sagaloop: bareSummary(at.summary.blueprint) };
  const { firstExecutionRunId: run } = await client.workflow
    .start(WORKFLOWS.saga, { workflowId: remote.id, taskQueue: at.taskQueue, args: [request], memo })
    .catch((thrown: unknown) => {
      throw thrown instanceof WorkflowExecutionAlreadyStartedError
        ? refused('someone else has just resumed or retried the saga')
        : thrown;
    });
  await confirm(remote, { ...at, run, open: true }, request_id);
}
