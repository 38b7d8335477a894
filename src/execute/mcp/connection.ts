import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  type CallToolResult,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client';
import { messageOf, type JsonObject } from '../../plan';
import { unlessAborted } from '../abort';
import { Mask } from '../mask';
import { remoteTransport } from './remote';
import type { Server } from './server';
import { StdioTransport } from './stdio';

/** Long enough for `npx` or `docker` to fetch a server. */
const CONNECT_MS = 120_000;
const PING_MS = 10_000;
/** A remote server never confirms that it has dropped a call. Its answer is the only proof that the work is over. */
const LATE_ANSWER_MS = 10_000;
/** The longest that a timer can wait. The step's own time-out comes as an abort. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

const TURNED_AWAY: number[] = [
  ProtocolErrorCode.ParseError,
  ProtocolErrorCode.InvalidRequest,
  ProtocolErrorCode.MethodNotFound,
  ProtocolErrorCode.InvalidParams,
];

export type Reply = { result: CallToolResult } | { problem: string; effect: 'none' | 'unknown' };

/** One session with one server. */
export class Connection {
  /** It has worked before, so a fault may mean only that it has gone stale. */
  proven = false;
  /** It takes no new work. */
  retired = false;
  private readonly closing = Promise.withResolvers<undefined>();
  /** Resolves once it is closed, and a stdio server's processes are gone. */
  readonly closed: Promise<void> = this.closing.promise;
  private readonly client = new Client({ name: 'sagaloop', version: '1' }, { listMaxPages: 1000 });
  private readonly ready: Promise<void>;
  private transport?: Transport;
  private listed?: Tool[];
  private calls = 0;

  constructor(
    private readonly server: Server,
    cwd: string,
  ) {
    this.client.onclose = () => {
      this.retired = true;
      this.closing.resolve(undefined);
    };
    this.client.setNotificationHandler('notifications/tools/list_changed', () => (this.listed = undefined));
    this.ready = this.connect(cwd);
  }

  /** Lists them again if one that is wanted is missing. It also proves the session alive, before a call depends on it. */
  async tools(wanted: string[]): Promise<Tool[]> {
    const idle = this.proven;
    await this.ready;
    let tools = this.listed;
    if (!tools || !wanted.every((name) => tools?.some((tool) => tool.name === name))) {
      const offered = this.client.getServerCapabilities()?.tools;
      tools = this.listed = offered ? (await this.client.listTools(undefined, { cacheMode: 'bypass' })).tools : [];
    } else if (idle && this.server.transport !== 'stdio') {
      await this.ping();
    }
    this.proven = true;
    return tools;
  }

  /** Sends the call once, whatever happens. */
  async call(tool: Tool, args: JsonObject, key: string, signal: AbortSignal): Promise<Reply> {
    if (signal.aborted) return { problem: 'it was stopped before it began', effect: 'none' };
    const local = this.server.transport === 'stdio';
    const harmless = tool.annotations?.readOnlyHint === true;
    const cancel = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const giveUp = (): void => {
      timer = setTimeout(() => cancel.abort('it was stopped'), local || harmless ? 0 : LATE_ANSWER_MS);
    };
    signal.addEventListener('abort', giveUp);
    this.calls += 1;
    // Not `callTool`, which reports a result that breaks the tool's schema as it does arguments that were turned away.
    const params = { name: tool.name, arguments: args, _meta: { 'sagaloop/idempotency-key': key } };
    const reply = await this.client
      .request({ method: 'tools/call', params }, { signal: cancel.signal, timeout: NO_TIMEOUT_MS })
      .then(
        (result): Reply => ({ result }),
        (thrown: unknown): Reply => ({
          problem: this.explain(thrown),
          effect: turnedAway(thrown) ? 'none' : 'unknown',
        }),
      );
    signal.removeEventListener('abort', giveUp);
    clearTimeout(timer);
    this.calls -= 1;
    // A server may ignore a cancellation. One of our own is ended, once the calls of other rows are answered.
    const mayGoOn = cancel.signal.aborted && local && !harmless;
    if (mayGoOn || this.retired) this.retire();
    if (mayGoOn) await this.closed;
    return reply;
  }

  retire(): void {
    this.retired = true;
    if (this.calls === 0) void this.close();
  }

  async close(): Promise<void> {
    this.retired = true;
    await this.transport?.close();
    this.closing.resolve(undefined);
  }

  /** Says what went wrong, with no secret and no address from the environment. */
  explain(thrown: unknown): string {
    const status = thrown instanceof SdkHttpError ? `HTTP ${thrown.status}: ` : '';
    const ending = this.transport instanceof StdioTransport ? this.transport.ending : undefined;
    const cause = ending ?? status + messageOf(thrown);
    return new Mask([...this.server.secrets, ...this.server.address]).text(cause);
  }

  private async connect(cwd: string): Promise<void> {
    const { server } = this;
    this.transport = server.transport === 'stdio' ? new StdioTransport(server, cwd) : remoteTransport(server);
    const deadline = AbortSignal.timeout(CONNECT_MS);
    try {
      await unlessAborted(this.client.connect(this.transport, { timeout: NO_TIMEOUT_MS }), deadline);
    } catch (thrown) {
      throw deadline.aborted ? new Error(`it did not answer in ${CONNECT_MS / 1000} seconds`) : thrown;
    }
  }

  private async ping(): Promise<void> {
    try {
      await this.client.ping({ timeout: PING_MS });
    } catch (thrown) {
      // A server that does not know `ping` has still answered.
      if (!(thrown instanceof ProtocolError && TURNED_AWAY.includes(thrown.code))) throw thrown;
    }
  }
}

/** Whether the tool certainly did not run. */
function turnedAway(thrown: unknown): boolean {
  if (thrown instanceof ProtocolError) return TURNED_AWAY.includes(thrown.code);
  return thrown instanceof SdkHttpError && [400, 401, 403, 404, 405, 413, 429].includes(thrown.status);
}
