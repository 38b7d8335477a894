import { Agent, fetch } from 'undici';
import { messageOf } from '../plan';

const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** No reply began. It gives the cause as a code, because Node's message would name the address that it resolved. */
export class ConnectionError extends Error {}

/** Node's own fetch gives up after five silent minutes. A model or a tool may take as long as its step allows. */
export const patientFetch = (async (url: string | URL, init?: object) => {
  try {
    return await fetch(url, { ...init, dispatcher });
  } catch (thrown) {
    const { cause } = thrown as { cause?: NodeJS.ErrnoException };
    throw cause ? new ConnectionError(`the connection failed (${cause.code ?? messageOf(cause)})`) : thrown;
  }
}) as unknown as typeof globalThis.fetch;
