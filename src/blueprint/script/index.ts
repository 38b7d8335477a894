import { analyseTemplate, parseTemplate, type Analysis, type ExprProblem } from '../../expr';
import type { Script } from '../../plan';
import { printsOf, type Printed } from './prints';
import { MAX_SHAPES, shapesOf } from './shapes';

interface CompiledScript extends Analysis {
  script: Script;
  /** By the name of an `env` variable. The spans are in that variable's template. */
  envProblems?: Map<string, ExprProblem[]>;
}

/**
 * Finds how each value in a script is quoted, and refuses any that the shell could run.
 * `env` holds the templates of the script's variables, since those carry values too.
 */
export async function compileScript(
  source: string,
  shell: 'bash' | 'sh',
  env: ReadonlyMap<string, string> = new Map(),
): Promise<CompiledScript> {
  const { references, problems } = analyseTemplate(source);
  const script = { template: source };
  const refuse = (message: string, at = 0): CompiledScript => ({
    references,
    script,
    problems: [{ code: 'BAD_SCRIPT', message, span: [at, at + 1] }],
  });
  if (source.includes('\0')) return refuse('A script cannot hold a NUL character.', source.indexOf('\0'));
  if (problems.length > 0) return { references, problems, script };

  const prints = printsOf(source);
  const carried = carriedBy(env);
  if (carried.size === 0 && prints.every(({ kind }) => kind === 'raw')) {
    return { references, problems, script: prints.length > 0 ? { ...script, slots: prints.map(() => 'raw') } : script };
  }

  const shapes = shapesOf(parseTemplate(source), source.length);
  if (!shapes) {
    const ways = `too many ways through its "if", "with" and "range" to check them all`;
    return refuse(
      `This script has ${ways} (at most ${MAX_SHAPES}, and fewer in a long script). Split the step, or branch in the shell.`,
    );
  }
  const { checkScript } = await import('./check');
  const checked = checkScript({ source, shell, prints, shapes, carried });
  return checked
    ? { references, ...checked }
    : refuse('This script nests too deeply to be checked. Put it in a file, and pass the values as arguments.');
}

function carriedBy(env: ReadonlyMap<string, string>): Map<string, Printed[]> {
  const carried = new Map<string, Printed[]>();
  for (const [name, template] of env) {
    const texts = printsOf(template).filter(({ kind }) => kind === 'text');
    if (texts.length > 0) carried.set(name, texts);
  }
  return carried;
}
