import type { Segment, Span } from '../analysis';
import { suggest } from '../wording';
import { FUNCTIONS, isFunctionName } from './functions';
import { lex, numberOf, stringOf, type Action, type Token } from './lex';
import {
  TemplateError,
  type Block,
  type Expression,
  type Pipeline,
  type TemplateNode,
  type Text,
  type Variable,
} from './syntax';

/** Blocks, brackets and pipes together. It keeps every later walk of the tree off the end of the stack. */
const MAX_DEPTH = 100;
const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);
const UNSUPPORTED = ['define', 'template', 'block', 'break', 'continue'];

/** Throws a TemplateError at the first fault. */
export function parse(source: string): TemplateNode[] {
  return new Parser(lex(source)).template();
}

class Parser {
  private slots = 0;
  private variables = 1;
  private depth = 0;
  private readonly scopes = [new Map<string, Variable>([['$', { id: 0, reassigned: false }]])];
  /** The rest of the current action. Like `pieces` it is reversed, so that the next one is popped. */
  private tokens: Token[] = [];
  private span: Span = [0, 0];

  constructor(private readonly pieces: (Text | Action)[]) {
    pieces.reverse();
  }

  template(): TemplateNode[] {
    const nodes = this.list();
    const stray = this.peek();
    if (stray) throw new TemplateError(`This "${stray.text}" has no "if", "with" or "range" to belong to.`, this.span);
    return nodes;
  }

  /** Stops before an `else` or `end`, or with no token left at the end of the template. */
  private list(): TemplateNode[] {
    const nodes: TemplateNode[] = [];
    for (let piece; (piece = this.pieces.pop());) {
      if (piece.kind === 'text') {
        nodes.push(piece);
        continue;
      }
      this.tokens = piece.tokens.reverse();
      this.span = piece.span;
      if (this.sees('else') || this.sees('end')) break;
      nodes.push(this.block() ?? this.statement());
    }
    return nodes;
  }

  private statement(): TemplateNode {
    const { targets, value } = this.pipeline(1);
    return targets.length
      ? { kind: 'assign', targets, value }
      : { kind: 'print', value, slot: this.slots++, span: this.span };
  }

  private block(): Block | undefined {
    const kind = (['if', 'with', 'range'] as const).find((word) => this.accept(word));
    if (!kind) return undefined;
    const opening = this.span;
    this.descend();
    this.scopes.push(new Map());
    const block: Block = { kind, ...this.pipeline(kind === 'range' ? 2 : 1), body: this.branch(), otherwise: [] };
    const hasElse = this.accept('else');
    const chained = hasElse && (this.sees('if') || this.sees('with')) && this.block();
    if (chained) block.otherwise = [chained];
    else {
      if (hasElse) {
        this.finish();
        block.otherwise = this.branch();
      }
      if (!this.peek()) throw new TemplateError(`This "${kind}" has no {{ end }}.`, opening);
      if (!this.accept('end')) throw this.unexpected();
      this.finish();
    }
    this.scopes.pop();
    this.depth--;
    return block;
  }

  private branch(): TemplateNode[] {
    this.scopes.push(new Map());
    const nodes = this.list();
    this.scopes.pop();
    return nodes;
  }

  private pipeline(most: number): Pipeline {
    const names: Token[] = [];
    let declares = true;
    if (this.peek()?.kind === 'variable' && [':=', '=', ','].includes(this.tokens.at(-2)?.text ?? '')) {
      do {
        if (this.peek()?.kind !== 'variable' || this.sees('$')) throw this.unexpected();
        names.push(this.next());
      } while (names.length < most && this.accept(','));
      declares = this.accept(':=');
      if (!declares && !this.accept('=')) throw this.unexpected();
    }
    const value = this.pipe();
    this.finish();
    return {
      value,
      targets: names.map((name) =>
        declares ? this.declare(name) : Object.assign(this.lookUp(name), { reassigned: true }),
      ),
    };
  }

  private pipe(): Expression {
    const depth = this.depth;
    let value: Expression | undefined;
    do {
      this.descend();
      value = this.command(value);
    } while (this.accept('|'));
    this.depth = depth;
    return value;
  }

  private command(piped?: Expression): Expression {
    const head = this.peek();
    if (head?.kind !== 'word' || CONSTANTS.has(head.text)) {
      const value = this.operand();
      if (piped || this.hasOperand())
        throw new TemplateError('This is not a function, so it takes no arguments.', value.span);
      return value;
    }
    this.next();
    const args: Expression[] = [];
    while (this.hasOperand()) args.push(this.operand());
    const span: Span = [piped?.span[0] ?? head.span[0], (args.at(-1) ?? head).span[1]];
    return call(head, piped ? [...args, piped] : args, span);
  }

  private operand(): Expression {
    const of = this.term();
    const fields: Segment[] = [];
    let end = of.span[1];
    while (this.peek()?.kind === 'field' && this.peek()?.span[0] === end) {
      const { text, span } = this.next();
      fields.push({ key: text.slice(1), span: [span[0] + 1, span[1]] });
      end = span[1];
    }
    if (this.hasOperand() && this.peek()?.span[0] === end) throw this.unexpected();
    return fields.length ? { kind: 'fields', of, fields, span: [of.span[0], end] } : of;
  }

  private term(): Expression {
    const token = this.peek();
    if (token?.kind === 'field') return { kind: 'dot', span: [token.span[0], token.span[0]] };
    if (!token || (token.kind === 'mark' && !'.('.includes(token.text))) throw this.unexpected();
    const { span } = this.next();
    if (token.kind === 'string') return { kind: 'constant', value: stringOf(token), span };
    if (token.kind === 'number') return { kind: 'constant', value: numberOf(token), span };
    if (token.kind === 'variable') return { kind: 'variable', variable: this.lookUp(token), span };
    if (token.text === '.') return { kind: 'dot', span };
    if (token.text === '(') {
      const inner = this.pipe();
      if (!this.sees(')')) throw new TemplateError('This "(" is never closed.', span);
      return { ...inner, span: [span[0], this.next().span[1]] };
    }
    const value = CONSTANTS.get(token.text);
    return value === undefined ? call(token, [], span) : { kind: 'constant', value, span };
  }

  private declare({ text }: Token): Variable {
    const variable = { id: this.variables++, reassigned: false };
    this.scopes.at(-1)?.set(text, variable);
    return variable;
  }

  private lookUp({ text, span }: Token): Variable {
    const variable = this.scopes.findLast((scope) => scope.has(text))?.get(text);
    if (!variable)
      throw new TemplateError(`No variable ${text} is declared here. Declare it with {{ ${text} := ... }}.`, span);
    return variable;
  }

  private descend(): void {
    if (++this.depth > MAX_DEPTH) throw new TemplateError(`A template may nest at most ${MAX_DEPTH} deep.`, this.span);
  }

  private hasOperand(): boolean {
    return this.tokens.length > 0 && !this.sees('|') && !this.sees(')');
  }

  private peek(): Token | undefined {
    return this.tokens.at(-1);
  }

  private sees(text: string): boolean {
    return this.peek()?.text === text;
  }

  private accept(text: string): boolean {
    return this.sees(text) && Boolean(this.tokens.pop());
  }

  private next(): Token {
    const token = this.tokens.pop();
    if (!token) throw this.unexpected();
    return token;
  }

  private finish(): void {
    if (this.peek()) throw this.unexpected();
  }

  private unexpected(): TemplateError {
    const token = this.peek();
    return token
      ? new TemplateError(`Unexpected ${JSON.stringify(token.text)} in a template action.`, token.span)
      : new TemplateError('A value is missing in this action.', this.span);
  }
}

function call({ text: name, span: nameSpan }: Token, args: Expression[], span: Span): Expression {
  if (UNSUPPORTED.includes(name)) throw new TemplateError(`Templates here have no "${name}".`, nameSpan);
  if (!isFunctionName(name)) {
    const hint = /^(input|steps|item)$/i.test(name)
      ? ` Did you mean ".${name.charAt(0).toUpperCase()}${name.slice(1)}"?`
      : suggest(name, Object.keys(FUNCTIONS), 'There are', Infinity);
    throw new TemplateError(`No template function is named "${name}".${hint}`, nameSpan);
  }
  const { usage } = FUNCTIONS[name];
  const least = usage.split(' ').filter((word) => word !== '...').length;
  if (args.length < least || (args.length > least && !usage.endsWith('...'))) {
    throw new TemplateError(
      `"${name}" is given ${args.length} argument${args.length === 1 ? '' : 's'}. Write: ${name} ${usage}`,
      span,
    );
  }
  return { kind: 'call', name, args, span };
}
