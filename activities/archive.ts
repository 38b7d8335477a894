import { randomUUID } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import { ignore, pullParts, readChunk, releaseChunk, split, toBytes, writeChunks } from '../src/archive';
import { QUERIES, type Parcel, type Seal, type Subject } from '../src/plan';
import { heartbeating, ownSaga } from './context';

/** Reads from the saga by query, which puts nothing in its history. */
export async function pull(subject: Subject): Promise<Uint8Array[]> {
  const saga = ownSaga();
  const parts = await pullParts(subject, (request) => saga.query(QUERIES.part, request));
  if (!parts) throw new Error(`The saga has no such ${subject.of}.`);
  return parts;
}

function write(name: string, parts: Uint8Array[]): Promise<Seal> {
  const { client, info } = Context.current();
  return writeChunks(client, { sagaId: ownSaga().workflowId, taskQueue: info.taskQueue }, name, parts);
}

/** Keeps a value that is larger than `allowance` out of the saga's history. */
export async function parcel<T>(value: T, allowance: number): Promise<Parcel<T>> {
  const bytes = toBytes(value);
  return bytes.length <= allowance ? { value } : { seal: await write(randomUUID(), split(bytes)) };
}

export function seal(name: string): Promise<Seal> {
  return heartbeating(async () => write(name, await pull({ of: 'outbox', name })));
}

export function read(chunk: string): Promise<Uint8Array> {
  return heartbeating(() => readChunk(Context.current().client, chunk));
}

export function release(chunks: Seal): Promise<void> {
  return heartbeating(async () => {
    for (const chunk of chunks) await releaseChunk(Context.current().client, chunk);
  });
}

export async function isOpen(sagaId: string): Promise<boolean> {
  const saga = Context.current().client.workflow.getHandle(sagaId);
  const described = await saga.describe().catch(ignore(WorkflowNotFoundError));
  return described?.status.name === 'RUNNING' || described?.status.name === 'CONTINUED_AS_NEW';
}
