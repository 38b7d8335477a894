import type { ParseError, ParseResult } from '@marcbachmann/cel-js';
import { messageOf } from '../../plan';
import type { Analysis, ExprProblem, Span } from '../analysis';
import { noteRead, VARIABLES } from '../view';
import { prepare } from './check';
import { wrapCheck } from './hooks';
import { knownType, readsOf, type Read } from './reads';
import { parse, spanOf } from './tree';

/** Parses and type-checks, or throws. */
export function checkCel(source: string): { program: ParseResult; reads: Read[]; type: string } {
  const program = parse(source);
  prepare(program.ast);
  const reads = readsOf(program.ast);
  for (const read of reads) {
    const known = knownType(read);
    if (!known) continue;
    wrapCheck(read.node, (check) => (checker, self, context) => {
      const found = check(checker, self, context);
      return found.name === 'dyn' ? checker.getType(known) : found;
    });
  }
  const { error, type = 'dyn' } = program.check();
  if (error) throw error;
  return { program, reads, type };
}

export function analyseCel(source: string, expects: 'bool' | 'any'): Analysis {
  const analysis: Analysis = { references: [], problems: [] };
  try {
    const { reads, type } = checkCel(source);
    for (const { name, path } of reads) noteRead(analysis, 'BAD_CEL', name, path);
    if (expects === 'bool' && type !== 'bool' && type !== 'dyn') {
      const message = `A condition must be true or false, and this is of type ${type}. Compare it with something.`;
      analysis.problems.push({ code: 'BAD_CEL', message, span: [0, source.length] });
    }
  } catch (error) {
    analysis.problems.push(explain(error, source));
  }
  return analysis;
}

function explain(error: unknown, source: string): ExprProblem {
  const { code, range, summary = messageOf(error) } = error as Partial<ParseError>;
  const span: Span = range && range.start < source.length ? spanOf(range) : [0, source.length];
  const said = summary.replace(/^no such overload:|^found no matching overload for/, 'CEL has no').replace(/\.?$/, '.');
  return { code: 'BAD_CEL', message: [said, hint(code, source, span)].join(' ').trim(), span };
}

function hint(code: string | undefined, source: string, [start]: Span): string {
  if (source.includes('{{') && code !== 'unknown_variable') return 'CEL is not a template: write it without {{ }}.';
  if (source[start] === '=') return 'Compare with "==".';
  if (source[start] === '$') return 'CEL has no "$": write input.name, not $.input.name.';
  const [, root, id] = /\b(steps|loops)\.(\w+(?:-\w+)+)/.exec(source) ?? [];
  if (root && id) return `CEL reads a hyphen as a minus: write ${root}['${id}'].`;
  return code === 'unknown_variable' ? `Start from one of: ${[...VARIABLES.keys()].join(', ')}.` : '';
}
