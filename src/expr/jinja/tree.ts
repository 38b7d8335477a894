import type * as Jinja from '@huggingface/jinja';
import { lazy, memoBySource } from '../memo';

/** The library does not export its node types. Each has a `type`, and fields that depend on it. */
export interface Node {
  type: string;
  [field: string]: unknown;
}

/** What the library exports, as far as it is used here. Its own declarations hide the methods that must be metered. */
interface Library {
  tokenize: typeof Jinja.tokenize;
  parse(tokens: ReturnType<typeof Jinja.tokenize>): Node;
  Environment: new (parent?: Environment) => Environment;
  Interpreter: new (environment: Environment) => Interpreter;
}

export interface Value {
  type: string;
  value: unknown;
}

export interface Environment {
  variables: Map<string, Value>;
  tests: Map<string, unknown>;
  set(name: string, value: unknown): Value;
}

export interface Interpreter {
  run(program: Node): Value;
  evaluate: (node: Node | undefined, environment: Environment) => Value;
  renderBlock: (nodes: Node[], environment: Environment) => string;
  applyFilter: (operand: Value, filter: Node, environment: Environment) => Value;
  evaluateArguments(nodes: Node[], environment: Environment): [Value[], Map<string, Value>];
}

// eslint-disable-next-line @typescript-eslint/no-require-imports -- only .j2 prompts need it
export const library = lazy(() => require('@huggingface/jinja') as Library);

/** Not through the library's `Template`, which trims the space around blocks, as Jinja by default does not. */
export const parseJinja = memoBySource((source) => library().parse(library().tokenize(source)));

export const CONSTANTS = { true: true, false: false, none: null, True: true, False: false, None: null };

/** The name in `| name` or `| name(arguments)`. */
export function filterName(filter: Node): string {
  return String(filter.type === 'CallExpression' ? (filter.callee as Node).value : filter.value);
}
