import { formatProblems } from '../../blueprint';
import { Problems } from '../../blueprint/problem';
import { readText } from '../../blueprint/source/files';
import { parseYaml } from '../../blueprint/source/yaml';
import { SimulationError } from '../error';

/** Reads YAML or JSON with the loader's parser, which has the limits and the located messages. */
export async function loadOutcomes(file: string): Promise<unknown> {
  const text = readText(file);
  if (typeof text !== 'string') throw new SimulationError(`${file}: ${text.message}`);
  const problems = new Problems();
  const root = await problems.during(() => parseYaml({ file, text, problems }));
  if (problems.failed) throw new SimulationError(formatProblems(problems.list()));
  return root?.value ?? {};
}
