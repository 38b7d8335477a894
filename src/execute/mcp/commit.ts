import { messageOf, type McpJob, type Outcome } from '../../plan';
import { failure } from '../failure';
import type { Mask } from '../mask';
import { noSuchTool, type McpPool } from './pool';

/** Makes exactly one call, with no model. */
export async function runMcp(
  job: McpJob,
  key: string,
  pool: McpPool,
  mask: Mask,
  signal: AbortSignal,
): Promise<Outcome> {
  let search;
  try {
    search = await pool.find(job.sources, [job.tool], signal);
  } catch (thrown) {
    return failure(messageOf(thrown));
  }
  const tool = search.found.get(job.tool);
  if (!tool) return failure(noSuchTool(job.tool, search.offered));
  const result = await tool.call(job.arguments, key, signal);
  switch (result.kind) {
    case 'returned':
      return { kind: 'completed', output: mask.json(result.data) };
    case 'failed':
      return failure(`the tool "${job.tool}" failed: ${mask.text(result.text)}`);
    case 'unknown':
      return failure(mask.text(result.text), 'unknown');
  }
}
