import {
  messageOf,
  type Agent,
  type Entry,
  type Outcome,
  type ReasonJob,
  type Task,
  type ToolSource,
} from '../../plan';
import { failure } from '../failure';
import { Mask } from '../mask';
import { resolveServer } from '../mcp/server';
import { likelySecrets } from '../secrets';
import type { ToolContext } from '../tools/tool';
import type { Toolbox } from '../tools/toolbox';
import { workingTools } from './conversation';
import { chooseModel, providerSecrets, type Model } from './models';
import { makeMove } from './move';
import { unpriced } from './prices';

export type { Model } from './models';

/** Runs the reason steps of a worker. */
export class Reasoner {
  constructor(
    private readonly models: Record<string, Model>,
    private readonly toolbox: Toolbox,
  ) {
    for (const [name, model] of Object.entries(models)) {
      if (typeof (model as Partial<Model> | null)?.doGenerate !== 'function') {
        throw new TypeError(`Model "${name}" must be a language model of the AI SDK.`);
      }
    }
  }

  /** What this worker needs for an agent, and does not have. What an MCP server has is known only once it is asked. */
  lacking(agent: Agent, sources: ToolSource[]): string[] {
    const model = chooseModel(agent.model, this.models);
    const tools = sources.length > 0 ? [] : workingTools(agent).flatMap((name) => this.toolbox.lacking(name) ?? []);
    return [...tools, ...('lacking' in model ? [model.lacking] : [])];
  }

  /** Why a cost cap cannot be kept for an agent, if it cannot. */
  unpriced(agent: Agent): string | undefined {
    const model = chooseModel(agent.model, this.models);
    return 'lacking' in model ? undefined : unpriced(model);
  }

  async move(conversation: Entry[], context: ToolContext & { task: Task<ReasonJob> }): Promise<Outcome> {
    const { task } = context;
    const model = chooseModel(task.job.agent.model, this.models);
    if ('lacking' in model) return { kind: 'unstarted', lacking: model.lacking };
    if (conversation.length !== task.job.entries) {
      return failure(`the conversation has ${task.job.entries} entries, and ${conversation.length} were found`);
    }
    let mask;
    try {
      mask = maskFor(task);
    } catch (thrown) {
      return failure(messageOf(thrown));
    }
    return makeMove(conversation, { ...context, setting: { ...context.setting, mask }, model, toolbox: this.toolbox });
  }
}

/** A tool may come across any of the worker's credentials, in a `.env` file for one, and not only the step's own. */
function maskFor({ env = {}, job }: Task<ReasonJob>): Mask {
  const own = Object.values(env).flatMap((parts) =>
    parts.flatMap((part) => (typeof part === 'string' ? [] : (process.env[part.env] ?? []))),
  );
  const served = likelySecrets(job.sources.flatMap((source) => resolveServer(source).secrets));
  return new Mask([...own, ...served, ...providerSecrets().anywhere]);
}
