import type { Client } from '@temporalio/client';

/** Whether the client shares a worker's connection. */
export function isNative(client: Client): boolean {
  return 'nativeClient' in client.connection;
}

/**
 * Waits for calls that were aborted: the SDK cannot cut off one that waits to be retried, and crashes if the connection
 * has closed by then. A worker's connection has no such fault, and ignores aborts, so its calls are left to end alone.
 */
export async function drain(client: Client, calls: Promise<unknown>[]): Promise<void> {
  if (!isNative(client)) await Promise.allSettled(calls);
}
