import type { JSONPathError } from 'json-p3';
import { messageOf } from '../../plan';
import type { Analysis, ExprProblem, Segment, Span } from '../analysis';
import { compileRegex } from '../regex';
import { noteRead } from '../view';
import { leadingSegments, library, parsePlain } from './parse';
import { compileQuery } from './query';

/** The known start of the path itself, then of each `$` inside its filters. */
function readPaths(source: string): { paths: Segment[][]; problems: ExprProblem[] } {
  const plain = parsePlain(source);
  if (plain) return { paths: [plain], problems: [] };
  try {
    if (!source.startsWith('$')) throw new Error('it must start with "$", as in $.input.name');
    const query = compileQuery(source);
    return { paths: [leadingSegments(query), ...pathsInFilters(query)], problems: [] };
  } catch (error) {
    const at = Math.max(0, Math.min((error as Partial<JSONPathError>).token?.index ?? 0, source.length - 1));
    const message = `This is not a JSONPath: ${messageOf(error).replace(/ \('.*':\d+\)$/s, '')}.`;
    return { paths: [], problems: [{ code: 'BAD_PATH', message, span: [at, source.length] }] };
  }
}

/** Throws at a pattern that could never match. */
function pathsInFilters(node: unknown): Segment[][] {
  if (typeof node !== 'object' || node === null) return [];
  const { RootQuery, FunctionExtension, StringLiteral } = library().jsonpath.expressions;
  if (node instanceof FunctionExtension && node.args[1] instanceof StringLiteral) compileRegex(node.args[1].value);
  const below = Object.entries(node).flatMap(([key, child]) => (key === 'environment' ? [] : pathsInFilters(child)));
  return node instanceof RootQuery ? [leadingSegments(node.path), ...below] : below;
}

/** For a path into the scope. */
export function analyseJsonPath(source: string): Analysis {
  const { paths, problems } = readPaths(source);
  const analysis: Analysis = { references: [], problems };
  const span: Span = [0, source.length];
  for (const [name, ...path] of paths) {
    if (name) noteRead(analysis, 'BAD_PATH', name, path);
    // The other roots are read only where they exist, and the engine keeps nothing for them.
    else for (const root of ['input', 'steps', 'loops'] as const) analysis.references.push({ root, span, path: [] });
  }
  return analysis;
}

/** For a path into an output, as `facts` has. */
export function analyseOutputPath(source: string): { path: Segment[]; problems: ExprProblem[] } {
  const { paths, problems } = readPaths(source);
  return { path: paths[0] ?? [], problems };
}
