import {
  forEachChild,
  type Assignment,
  type Command,
  type CommandArgument,
  type ParameterExpansionPart,
  type ParsedScript,
  type Redirection,
  type SyntaxNode,
  type Word,
} from 'unbash';
import { asName, type Argument, type Call } from './call';
import { runCommand } from './commands';
import { Flow, type Hazard, type Source } from './flow';
import { settle } from './indirect';
import { parseShell } from './parse';
import { markersIn } from './shapes';

/** Bash evaluates whatever is put in these. */
const CODE_VARIABLES = ['BASH_ENV', 'PS4', 'BASH_ALIASES', 'BASH_CMDS'];
const INTEGER_VARIABLES = ['RANDOM', 'SRANDOM', 'SECONDS', 'OPTIND', 'HISTCMD'];
/** Code within code, as in `eval` under `sh -c`. */
const MAX_NESTING = 8;

interface Context {
  stdin: Source[];
  /** The name that stands for `$1`, `$@` and the rest. */
  positional: string;
  /** What a `>(...)` here would read. */
  written: Source[];
  nesting: number;
}

/** Follows text through a script, and says which markers and variables reach a place where the shell would run them. */
export function findHazards(script: ParsedScript): Map<Source, Hazard> {
  const tracer = new Tracer();
  tracer.flow.use(CODE_VARIABLES, 'code');
  tracer.flow.use(INTEGER_VARIABLES, 'arithmetic');
  const context = { stdin: ['<'], positional: '@', written: [], nesting: 0 };
  tracer.visit(script, context);
  return settle(tracer.flow, tracer.callIn(context));
}

class Tracer {
  readonly flow = new Flow();
  private names = 0;

  /** Gives the sources of what a node expands to, or prints. */
  visit(node: SyntaxNode, context: Context): Source[] {
    switch (node.type) {
      case 'Command':
        return this.redirected(node.redirects, context, (inner) => this.command(node, inner));
      case 'Redirected':
        return this.redirected(node.redirects, context, (inner) => this.visit(node.command, inner));
      case 'Pipeline':
        return node.commands.reduce(
          (stdin, command) => [this.name(this.visit(command, { ...context, stdin }))],
          context.stdin,
        );
      case 'ProcessSubstitution':
        return this.children(node, node.operator === '>' ? { ...context, stdin: context.written } : context);
      case 'Function': {
        const name = node.name.value;
        this.flow.use(this.visit(node.name, context), 'command');
        this.flow.assign(
          `${name}()`,
          this.visit(node.body, { ...context, stdin: [`<${name}`], positional: `@${name}` }),
        );
        return [];
      }
      case 'For':
      case 'Select':
        this.flow.use(this.visit(node.name, context), 'name');
        this.flow.assign(
          node.name.value,
          node.wordlist?.flatMap((word) => this.visit(word, context)) ?? [context.positional],
        );
        return this.visit(node.body, context);
      case 'Assignment':
        return this.assignment(node, context);
      case 'SimpleExpansion':
        return [variable(node.text.slice(1), context)];
      case 'ParameterExpansion':
        return this.expansion(node, context);
      case 'ArithmeticFor':
        for (const part of [node.initialize, node.test, node.update]) this.arithmetic(part, context);
        return this.visit(node.body, context);
      case 'ArithmeticExpansion':
      case 'ArithmeticCommand':
        return this.arithmetic(node.expression, context);
      case 'Slice':
        return [node.offset, node.length].flatMap((part) => this.arithmetic(part, context));
      case 'TestBinary':
        if (/^-(eq|ne|lt|le|gt|ge)$/.test(node.operator))
          return [node.left, node.right].flatMap((side) => this.arithmetic(side, context));
        this.flow.assign(node.operator === '=~' ? 'BASH_REMATCH' : '', this.children(node, context));
        return [];
      case 'TestUnary':
        if (!['-v', '-R'].includes(node.operator)) this.children(node, context);
        else asName(this.argument(node.operand, context), this.callIn(context));
        return [];
      default:
        return this.children(node, context);
    }
  }

  private children(node: SyntaxNode, context: Context): Source[] {
    const found: Source[][] = [];
    forEachChild(node, (child) => found.push(this.visit(child, context)));
    return found.length ? found.flat() : markersIn(textOf(node)).map(({ slot }) => slot);
  }

  /** Lets one name stand for many sources, so that passing them on does not copy them. */
  private name(sources: Source[]): string {
    const name = `#${this.names++}`;
    this.flow.assign(name, sources);
    return name;
  }

  private redirected(
    redirects: readonly Redirection[],
    context: Context,
    body: (inner: Context) => Source[],
  ): Source[] {
    const written = this.name([]);
    const inner = { ...context, written: [written] };
    const inputs = redirects.flatMap((redirect) => {
      const sources = this.visit(redirect, inner);
      if (redirect.operator === '>&') this.flow.use(sources, 'descriptor');
      return redirect.operator.startsWith('<') ? sources : [];
    });
    const output = body(inputs.length ? { ...inner, stdin: [this.name([...inputs, ...context.stdin])] } : inner);
    this.flow.assign(written, output);
    return [written];
  }

  private command(node: Command, context: Context): Source[] {
    for (const prefix of node.prefix) if (prefix.type === 'Assignment') this.visit(prefix, context);
    if (!node.name) return context.stdin;
    const words = [node.name, ...node.args].map((word) => this.argument(word, context));
    return runCommand(words, this.callIn(context));
  }

  callIn(context: Context): Call {
    return {
      flow: this.flow,
      stdin: context.stdin,
      positional: context.positional,
      code: (text, args) => {
        if (context.nesting === MAX_NESTING) return;
        const positional = args ? this.name(args) : context.positional;
        this.visit(parseShell(text), { ...context, positional, nesting: context.nesting + 1 });
      },
    };
  }

  private argument(node: CommandArgument, context: Context): Argument {
    const sources = this.visit(node, context);
    if (node.type === 'Word') return { text: node.value, sources, isAll: node.text === '"$@"' };
    const isList = node.value.type === 'ArrayValue';
    return { text: `${node.name}=${isList ? '' : node.value.value}`, sources, isList };
  }

  private assignment({ name, index, value }: Assignment, context: Context): Source[] {
    this.subscript(name, index, context);
    if (index || value.type === 'ArrayValue') this.flow.arrays.add(name);
    const words = value.type === 'Word' ? [value] : value.elements;
    this.flow.write(name, words.map((word) => word.value).join(' '));
    const sources = words.flatMap((word) => {
      const key = word === value ? undefined : /^\[(.*?)\]\+?=/s.exec(word.text)?.[1];
      // The parser leaves `[key]=value` as one word, so the key is parsed again, as the subscript that it is.
      if (key) this.callIn(context).code(`${name}[${key}]=`);
      return this.visit(word, context);
    });
    this.flow.assign(name, sources);
    return sources;
  }

  private expansion({ parameter, prefix, index, operation }: ParameterExpansionPart, context: Context): Source[] {
    const own = variable(parameter, context);
    this.subscript(parameter, index, context);
    const operand = operation ? this.visit(operation, context) : [];
    const listsKeys = index?.text === '@' || index?.text === '*' || operation?.type === 'Names';
    if (prefix === '!' && !listsKeys) this.flow.use([own], 'name');
    if (operation?.type === 'Transform' && operation.operand.text === 'P') this.flow.use([own], 'code');
    const operator = operation?.type === 'Default' ? operation.operator : '';
    if (operator.endsWith('=')) this.flow.assign(own, operand);
    if (prefix === '#' || (prefix === '!' && listsKeys && !index)) return [];
    if (prefix === '!' && listsKeys) return [`${parameter}[]`];
    return operator.endsWith('+') ? operand : [prefix === '!' ? `!${own}` : own, ...operand];
  }

  private subscript(array: string, index: Word | undefined, context: Context): void {
    if (!index) return;
    const sources = this.visit(index, context);
    this.flow.assign(`${array}[]`, sources);
    // The keys of an associative array are plain text.
    this.flow.use([...sources, ...identifiers(index)], 'arithmetic', () => !this.flow.maps.has(array));
    this.flow.use(
      markersIn(index.text).map(({ slot }) => slot),
      'arithmetic',
    );
  }

  private arithmetic(node: SyntaxNode | undefined, context: Context): Source[] {
    if (node) this.flow.use([...this.visit(node, context), ...identifiers(node)], 'arithmetic');
    return [];
  }
}

function variable(name: string, { positional }: Context): string {
  return /^[\d@*]/.test(name) ? positional : name;
}

function textOf(node: SyntaxNode): string {
  return 'text' in node ? node.text : node.type === 'ArithmeticWord' ? node.value : '';
}

/** Arithmetic reads a variable by its bare name. */
function identifiers(node: SyntaxNode): string[] {
  if (node.type.endsWith('Expansion')) return [];
  const found: string[][] = [];
  forEachChild(node, (child) => found.push(identifiers(child)));
  return found.length ? found.flat() : (textOf(node).match(/[A-Za-z_]\w*/g) ?? []);
}
