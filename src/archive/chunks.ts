import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import { WORKFLOWS, type Parcel, type Seal } from '../plan';
import { fromBytes } from './bytes';

export interface Owner {
  sagaId: string;
  taskQueue: string;
}

/**
 * A chunk is the input of a workflow that only stays open, so retention cannot delete it. Until its delay is over,
 * no worker loads it. Writing the same `name` again changes nothing.
 */
export async function writeChunks(client: Client, owner: Owner, name: string, parts: Uint8Array[]): Promise<Seal> {
  const seal: Seal = [];
  for (const part of parts) {
    const workflowId = `sagaloop-chunk-${name}-${seal.length}`;
    await client.workflow
      .start(WORKFLOWS.chunk, {
        workflowId,
        taskQueue: owner.taskQueue,
        args: [owner.sagaId, part],
        startDelay: '7 days',
      })
      .catch(ignore(WorkflowExecutionAlreadyStartedError));
    seal.push(workflowId);
  }
  return seal;
}

/** Needs no worker. */
export async function readChunk(client: Client, workflowId: string): Promise<Uint8Array> {
  const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
  const { payloadCodecs, payloadConverter } = client.options.loadedDataConverter;
  const context = { type: 'workflow', namespace: client.options.namespace, workflowId } as const;
  let payloads = events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads ?? [];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads, context);
  return payloadConverter.fromPayload(payloads[1] ?? {}, context);
}

export async function openParcel<T>(client: Client, parcel: Parcel<T>): Promise<T> {
  if ('value' in parcel) return parcel.value;
  return fromBytes(await Promise.all(parcel.seal.map((chunk) => readChunk(client, chunk)))) as T;
}

/** Lets a chunk close. It can be read until retention deletes it. */
export async function releaseChunk(client: Client, workflowId: string): Promise<void> {
  await client.workflow.getHandle(workflowId).cancel().catch(ignore(WorkflowNotFoundError));
}

export function ignore(expected: abstract new (...args: never[]) => Error): (thrown: unknown) => undefined {
  return (thrown) => {
    if (!(thrown instanceof expected)) throw thrown;
  };
}
