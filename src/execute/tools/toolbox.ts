import type { JsonObject, ToolSource } from '../../plan';
import { handlerContext, runHandler, type HandlerDefinition } from '../handler';
import { noSuchTool, type McpPool, type McpTool, type Search } from '../mcp/pool';
import { bash } from './bash';
import { edit, read, write } from './files';
import { glob, grep } from './search';
import type { Tool } from './tool';

const BUILT_IN = new Map(Object.entries({ bash, read, write, edit, grep, glob }));

/** The tools of a worker. A name means a tool of the step's MCP servers, else a handler, else a built-in tool. */
export class Toolbox {
  private readonly own: Map<string, Tool>;

  constructor(
    handlers: Map<string, HandlerDefinition>,
    shell: boolean,
    private readonly pool: McpPool,
  ) {
    this.own = new Map(shell ? BUILT_IN : []);
    for (const [name, handler] of handlers) {
      if (handler.schema) this.own.set(name, handlerTool(name, handler, handler.schema));
    }
  }

  /** What the worker needs, to have this tool without an MCP server. */
  lacking(name: string): string | undefined {
    if (this.own.has(name)) return undefined;
    return BUILT_IN.has(name)
      ? `the option "shell: true", for the tool "${name}"`
      : `a handler "${name}" with a schema, to use as a tool`;
  }

  /** Throws if one is missing, or a server cannot be asked. */
  async find(names: string[], sources: ToolSource[], signal: AbortSignal): Promise<Map<string, Tool>> {
    const search = await this.pool.find(sources, names, signal);
    return new Map(names.map((name) => [name, this.pick(name, search)]));
  }

  async get(name: string, sources: ToolSource[], signal: AbortSignal): Promise<Tool> {
    return this.pick(name, await this.pool.find(sources, [name], signal));
  }

  private pick(name: string, { found, offered }: Search): Tool {
    const served = found.get(name);
    const tool = served ? mcpTool(served) : this.own.get(name);
    if (tool) return tool;
    throw new Error(BUILT_IN.has(name) ? `the tool "${name}" needs "shell: true"` : noSuchTool(name, offered));
  }
}

function mcpTool({ definition, call }: McpTool): Tool {
  return {
    description: definition.description,
    schema: definition.inputSchema as JsonObject,
    writes: definition.annotations?.readOnlyHint !== true,
    checksArguments: true,
    run: (args, { task, signal }) => call(args, task.key, signal),
  };
}

function handlerTool(name: string, handler: HandlerDefinition, schema: JsonObject): Tool {
  return {
    description: handler.description,
    schema,
    writes: !handler.readOnly,
    async run(args, { task, setting, signal, log }) {
      const context = handlerContext(task, setting, signal, log);
      const outcome = await runHandler(handler, { kind: 'handler', name, arguments: args }, context, setting.mask);
      if (outcome.kind === 'completed') {
        const { output } = outcome;
        return { kind: 'returned', text: typeof output === 'string' ? output : JSON.stringify(output), data: output };
      }
      // One that ran and returned no JSON must not look like a failure, which the model would try again.
      return { kind: outcome.effect === 'none' ? 'failed' : 'unknown', text: outcome.error.message };
    },
  };
}
