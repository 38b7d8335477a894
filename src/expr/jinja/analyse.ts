import { messageOf } from '../../plan';
import type { ExprProblem, Span } from '../analysis';
import { CONSTANTS, filterName, library, parseJinja, type Node } from './tree';

/** The library finds an unknown filter only when it renders one. */
const FILTERS = (
  'abs bool capitalize default first float indent int items join last length list lower map rejectattr replace ' +
  'reverse safe selectattr sort string title tojson trim unique upper keys values dictsort get'
).split(' ');

interface Names {
  variables: Set<string>;
  filters: Set<string>;
  tests: Set<string>;
}

/** Lists the variables that a template needs from outside, each at its first use. */
export function analyseJinja(source: string): { variables: { name: string; span: Span }[]; problems: ExprProblem[] } {
  const used: Names = { variables: new Set(), filters: new Set(), tests: new Set() };
  try {
    collect(parseJinja(source), new Set(Object.keys(CONSTANTS)), used);
  } catch (error) {
    // The library reads past its last token when a block is left open.
    const cause = error instanceof TypeError ? 'a tag or block is not closed' : messageOf(error);
    const start = Math.max(0, source.search(/\{[{%]/));
    const message = `This is not a Jinja template: ${cause}.`;
    return { variables: [], problems: [{ code: 'BAD_TEMPLATE', message, span: [start, start + 2] }] };
  }

  const spanOf = locator(source);
  const unknown = (kind: string, names: Set<string>, known: string[]): ExprProblem[] =>
    [...names]
      .filter((name) => !known.includes(name))
      .map((name) => ({
        code: 'BAD_TEMPLATE',
        message: `No ${kind} is named "${name}". There are: ${known.toSorted().join(', ')}.`,
        span: spanOf(name),
      }));
  const tests = [...new (library().Environment)().tests.keys()];
  return {
    variables: [...used.variables].map((name) => ({ name, span: spanOf(name) })),
    problems: [...unknown('filter', used.filters, FILTERS), ...unknown('test', used.tests, tests)],
  };
}

/** The library keeps no positions, so a name is placed where it first stands inside a tag. */
function locator(source: string): (name: string) => Span {
  const first = new Map<string, number>();
  for (const tag of source.matchAll(/\{#.*?(?:#\}|$)|\{[{%](.*?)(?:[%}]\}|$)/gs)) {
    for (const { 0: word, index } of (tag[1] ?? '').matchAll(/"[^"]*"|'[^']*'|\.?\w+/g))
      if (!first.has(word)) first.set(word, tag.index + 2 + index);
  }
  return (name) => [first.get(name) ?? 0, (first.get(name) ?? 0) + name.length];
}

function collect(tree: unknown, bound: Set<string>, used: Names): void {
  if (typeof tree !== 'object' || tree === null) return;
  const visit = (part: unknown, names = bound): void => collect(part, names, used);
  if (Array.isArray(tree) || tree instanceof Map) {
    for (const part of tree) visit(part);
    return;
  }
  const node = tree as Node;
  switch (node.type) {
    case 'Identifier':
      if (!bound.has(String(node.value))) used.variables.add(String(node.value));
      return;
    case 'MemberExpression':
      return visit([node.object, node.computed && node.property]);
    case 'KeywordArgumentExpression':
      return visit(node.value);
    case 'CallExpression':
      return visit([['range', 'namespace'].includes(filterName(node)) || node.callee, node.args]);
    case 'FilterExpression':
    case 'FilterStatement':
      used.filters.add(filterName(node.filter as Node));
      return visit([node.operand, node.body, (node.filter as Node).args]);
    case 'TestExpression':
      used.tests.add(String((node.test as Node).value));
      return visit(node.operand);
    case 'Set':
      visit([node.value, node.body]);
      if ((node.assignee as Node).type === 'MemberExpression') visit(node.assignee);
      for (const name of targetsOf(node.assignee)) bound.add(name);
      return;
    case 'For': {
      const iterable = node.iterable as Node;
      const selects = iterable.type === 'SelectExpression';
      visit([selects ? iterable.lhs : iterable, node.defaultBlock]);
      return visit([selects && iterable.test, node.body], new Set([...bound, 'loop', ...targetsOf(node.loopvar)]));
    }
    case 'Macro':
    case 'CallStatement': {
      for (const name of targetsOf(node.name)) bound.add(name);
      const parameters = node.args ?? node.callerArgs;
      visit(node.call);
      return visit(
        [parameters, node.body],
        new Set([...bound, 'caller', 'varargs', 'kwargs', ...targetsOf(parameters)]),
      );
    }
    default:
      return visit(Object.values(node));
  }
}

/** The names that an assignment, a loop or a list of parameters binds. */
function targetsOf(target: unknown): string[] {
  if (Array.isArray(target)) return target.flatMap(targetsOf);
  const node = target as Node | null | undefined;
  if (node?.type === 'Identifier') return [String(node.value)];
  if (node?.type === 'KeywordArgumentExpression') return targetsOf(node.key);
  return node?.type === 'TupleLiteral' ? targetsOf(node.value) : [];
}
