import {
  isJSONRPCRequest,
  ProtocolErrorCode,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type JSONRPCMessage,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { patientFetch } from '../http';
import type { Server } from './server';

const GOODBYE_MS = 1000;

/** The library would wait for ever for the answer to a request whose stream has ended. Here that request fails. */
export function remoteTransport({ transport, url, headers }: Exclude<Server, { transport: 'stdio' }>): Transport {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new Error('its "url" is not an http or https address');
  const options = { requestInit: { headers }, fetch: patientFetch };
  if (transport === 'streamable_http') return new StreamableTransport(new URL(url), options);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- many servers still speak only this
  const sse = new SSEClientTransport(new URL(url), options);
  sse.onerror = (error) => {
    if (error instanceof SseError) void sse.close();
  };
  return sse;
}

class StreamableTransport extends StreamableHTTPClientTransport {
  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: ProtocolErrorCode.InternalError, message: 'the connection dropped' };
    // By then an answer that did come has been taken, and the client ignores a second.
    const onRequestStreamEnd = (): void =>
      void setImmediate(() => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error }));
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  override async close(): Promise<void> {
    const timer = setTimeout(() => void super.close(), GOODBYE_MS);
    // A server that does not hear of it ends the session in its own time.
    await this.terminateSession().catch(() => undefined);
    clearTimeout(timer);
    await super.close();
  }
}
