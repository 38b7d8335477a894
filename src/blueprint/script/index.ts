import { analyseTemplate, parseTemplate } from '../../expr';
import type { Analysis } from '../../expr/analysis';
import type { Script } from '../../plan';
import { MAX_SHAPES, printsOf, shapesOf } from './shapes';

/** Finds how each value in a script is quoted, and refuses any that the shell could run. */
export async function compileScript(source: string, shell: 'bash' | 'sh'): Promise<Analysis & { script: Script }> {
  const { references, problems } = analyseTemplate(source);
  const script = { template: source };
  const refuse = (message: string, at = 0): Analysis & { script: Script } => ({
    references,
    script,
    problems: [{ code: 'BAD_SCRIPT', message, span: [at, at + 1] }],
  });
  if (source.includes('\0')) return refuse('A script cannot hold a NUL character.', source.indexOf('\0'));
  if (problems.length || !source.includes('{{')) return { references, problems, script };

  const nodes = parseTemplate(source);
  const prints = printsOf(nodes);
  const values = prints.map(({ value }) => value.kind !== 'call' || value.name !== 'raw');
  if (!values.includes(true)) return { references, problems, script: { ...script, slots: prints.map(() => 'raw') } };

  const shapes = shapesOf(nodes, source.length);
  if (!shapes) {
    return refuse(
      `This script has too many ways through its "if", "with" and "range" to check them all (at most ${MAX_SHAPES}, and fewer in a long script). Split the step, or branch in the shell.`,
    );
  }
  const { checkScript } = await import('./check');
  return { references, ...checkScript({ source, shell, prints, shapes, isValue: (slot) => values[slot] === true }) };
}
