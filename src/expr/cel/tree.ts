import type * as Cel from '@marcbachmann/cel-js';
import type { Span } from '../analysis';
import { lazy } from '../memo';
import { VARIABLES } from '../view';

export type Node = Cel.ASTNode;

// eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and many blueprints have no CEL
export const library = lazy(() => require('@marcbachmann/cel-js') as typeof Cel);

/** CEL reserves `loop`. Its stand-in is as long, so that every offset still points into the source. */
const LOOP = 'l__p';

export const identifierOf = (variable: string): string => (variable === 'loop' ? LOOP : variable);
export const variableOf = (identifier: string): string => (identifier === LOOP ? 'loop' : identifier);

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};

const environment = lazy(() => {
  const created = new (library().Environment)({
    homogeneousAggregateLiterals: false,
    enableOptionalTypes: true,
    limits: { maxAstNodes: 2000, maxDepth: 100 },
  });
  for (const name of VARIABLES.keys()) created.registerVariable(identifierOf(name), 'dyn');
  // JSON cannot tell 2.0 from 2, so an amount is an int on one day and a double on the next.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (a: bigint | number, b: bigint | number): number => apply(Number(a), Number(b));
    created.registerOperator(`int ${operator} double: double`, mixed);
    created.registerOperator(`double ${operator} int: double`, mixed);
  }
  return created;
});

export function parse(source: string): Cel.ParseResult {
  for (let text = source; ;) {
    try {
      return environment().parse(text);
    } catch (error) {
      const { code, range } = error as Cel.ParseError;
      if (code !== 'reserved_identifier' || !range || text.slice(range.start, range.end) !== 'loop') throw error;
      text = text.slice(0, range.start) + LOOP + text.slice(range.end);
    }
  }
}

export function spanOf({ start, end }: Cel.SourceRange): Span {
  return [start, end];
}

export function childrenOf(node: Node): Node[] {
  switch (node.op) {
    case 'value':
    case 'id':
      return [];
    case '.':
    case '.?':
      return [node.args[0]];
    case '!_':
    case '-_':
      return [node.args];
    case 'call':
      return node.args[1];
    case 'rcall':
      return [node.args[1], ...node.args[2]];
    case 'map':
      return node.args.flat();
    default:
      return node.args;
  }
}

/** The name of the function, method or macro that a node calls. */
export function calleeOf(node: Node): string | undefined {
  return node.op === 'call' || node.op === 'rcall' ? node.args[0] : undefined;
}

export const COMPREHENSIONS = new Set<string | undefined>(['all', 'exists', 'exists_one', 'map', 'filter']);
