import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { ReadBuffer, serializeMessage, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import { KiB, MiB } from '../../plan';
import { Mask } from '../mask';
import { Capture } from '../shell/capture';
import { stopGroup, watched } from '../shell/group';
import type { Server } from './server';

const LONGEST_MESSAGE = 32 * MiB;
/** The end of its input is how MCP asks a server to leave. It has this long to save what it must. */
const FAREWELL_MS = 500;

/** The library's transport stops only the process that it started. This one stops the group, even if the worker is killed. */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server went away, if it was not asked to. */
  ending?: string;
  private running?: { child: ChildProcessWithoutNullStreams; pid: number; release: () => void };
  private closing?: Promise<void>;
  private readonly incoming = new ReadBuffer({ maxBufferSize: LONGEST_MESSAGE });

  constructor(
    private readonly server: Server & { transport: 'stdio' },
    private readonly cwd: string,
  ) {}

  async start(): Promise<void> {
    if (this.closing) throw new Error('it was closed before it started');
    const { command, args, env, secrets } = this.server;
    const { child, release } = watched(() =>
      spawn(command, args, { cwd: this.cwd, env: { ...getDefaultEnvironment(), ...env }, detached: true }),
    );
    if (!child.pid) {
      const [{ code }] = (await once(child, 'error')) as [NodeJS.ErrnoException];
      throw new Error(
        `its command "${command}" ${code === 'ENOENT' ? 'was not found' : `failed with ${String(code)}`}`,
      );
    }
    this.running = { child, pid: child.pid, release };
    const stderr = new Capture(new Mask(secrets));
    child.stderr.on('data', (chunk: Buffer) => stderr.add(chunk));
    child.stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    // A write to a server that has gone fails, and its exit says why.
    child.stdin.on('error', () => undefined);
    child.on('exit', (code, signal) => {
      if (this.closing) return;
      const how = signal ? `it was killed by ${signal}` : `it exited with ${String(code)}`;
      this.closing = this.stop(() => [how, stderr.text(KiB).trim()].filter(Boolean).join(': '));
    });
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.running?.child.stdin.write(serializeMessage(message));
    return Promise.resolve();
  }

  close(): Promise<void> {
    return (this.closing ??= this.stop());
  }

  private receive(chunk: Buffer): void {
    try {
      this.incoming.append(chunk);
    } catch {
      this.closing ??= this.stop(() => 'it sent a message of over 32 MiB');
      return;
    }
    for (;;) {
      try {
        const message = this.incoming.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers log JSON to stdout by mistake. Such a line is no message, and the next may be one.
      }
    }
  }

  /** Calls in flight learn of the end only once no process is left to carry them on. */
  private async stop(explain?: () => string): Promise<void> {
    if (this.running) {
      const { child, pid, release } = this.running;
      child.stdin.end();
      if (child.exitCode === null && child.signalCode === null) {
        await once(child, 'exit', { signal: AbortSignal.timeout(FAREWELL_MS) }).catch(() => undefined);
      }
      await stopGroup(pid);
      release();
      // What it wrote last may still be in the pipes.
      await new Promise((resolve) => setTimeout(() => setImmediate(resolve)));
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    }
    this.ending = explain?.();
    this.onclose?.();
  }
}
