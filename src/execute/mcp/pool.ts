import type { Tool } from '@modelcontextprotocol/client';
import type { JsonObject, ToolSource } from '../../plan';
import { unlessAborted } from '../abort';
import type { ToolResult } from '../tools/tool';
import type { Connection } from './connection';
import { readReply } from './result';
import { resolveServer, type Server } from './server';

export interface McpTool {
  definition: Tool;
  call: (args: JsonObject, key: string, signal: AbortSignal) => Promise<ToolResult>;
}

export interface Search {
  found: Map<string, McpTool>;
  /** The name of every tool that was seen on the way. */
  offered: string[];
}

/** The MCP connections of a worker: one for each server, opened when it is first needed and again when it drops. */
export class McpPool {
  private readonly current = new Map<string, Connection>();
  /** Those that are retired too, until they close. */
  private readonly open = new Set<Connection>();
  private closed = false;

  constructor(private readonly cwd: string) {}

  /** Finds each tool in the first source that has it. Throws if a source that might have one cannot be asked. */
  async find(sources: ToolSource[], names: string[], signal: AbortSignal): Promise<Search> {
    const found = new Map<string, McpTool>();
    const offered: string[] = [];
    for (const source of sources) {
      const wanted = names.filter((name) => !found.has(name));
      if (wanted.length === 0) break;
      const server = resolveServer(source);
      const { connection, tools } = await unlessAborted(this.reach(server, wanted), signal);
      for (const definition of tools) {
        offered.push(definition.name);
        if (!wanted.includes(definition.name)) continue;
        found.set(definition.name, {
          definition,
          call: async (...call) => readReply(await connection.call(definition, ...call), definition.name, server),
        });
      }
    }
    return { found, offered };
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.open].map((connection) => connection.close()));
  }

  private async reach(server: Server, wanted: string[]): Promise<{ connection: Connection; tools: Tool[] }> {
    const connection = await this.connectionTo(server);
    const mayBeStale = connection.proven;
    try {
      const tools = await connection.tools(wanted);
      if (connection.retired) throw new Error('the connection closed');
      return { connection, tools };
    } catch (thrown) {
      connection.retire();
      if (mayBeStale) return this.reach(server, wanted);
      throw new Error(`the MCP server "${server.name}" is not available: ${connection.explain(thrown)}`);
    }
  }

  private async connectionTo(server: Server): Promise<Connection> {
    const library = await import('./connection');
    if (this.closed) throw new Error('the worker is shutting down');
    const key = JSON.stringify(server);
    const pooled = this.current.get(key);
    if (pooled && !pooled.retired) return pooled;
    const connection = new library.Connection(server, this.cwd);
    this.current.set(key, connection);
    this.open.add(connection);
    void connection.closed.then(() => this.open.delete(connection));
    return connection;
  }
}

export function noSuchTool(name: string, offered: string[]): string {
  return `no MCP server of the worker has the tool "${name}". They have: ${offered.join(', ') || 'none'}`;
}
