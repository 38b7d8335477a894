import { clip, isObject, messageOf } from '../../plan';
import { Meter } from '../meter';
import type { Scope } from '../scope';
import { FUNCTIONS } from './functions';
import { rootOf } from './roots';
import type { Block, Expression, Pipeline, Print, TemplateNode } from './syntax';
import { isAbsent, isTrue, keysOf, kindOf, member, textOf, type Datum } from './value';

/** Fewer than CEL has, since one step of a template does more. */
const UNITS = 1_000_000;

/** Takes each piece of the result in turn, with the action that printed it, if one did. */
export type Writer = (text: string, action?: Print) => void;

export class Evaluation {
  private readonly meter = new Meter(UNITS);
  private readonly root: Datum;
  private readonly variables: Datum[];
  private length = 0;
  /** What an error is blamed on. */
  private current?: Expression;

  constructor(
    private readonly scope: Scope,
    private readonly write: Writer,
  ) {
    this.root = rootOf(scope);
    this.variables = [this.root];
  }

  run(nodes: TemplateNode[], source: string): void {
    try {
      this.list(nodes, this.root);
    } catch (thrown) {
      const culprit = clip(source.slice(...(this.current?.span ?? [])), 80);
      throw new Error(`{{ ${culprit} }}: ${messageOf(thrown)}`, { cause: thrown });
    }
  }

  private list(nodes: TemplateNode[], dot: Datum): void {
    this.meter.spend(1 + nodes.length);
    for (const node of nodes) {
      if (node.kind === 'text') this.emit(node.text);
      else if (node.kind === 'print') this.emit(textOf(this.value(node.value, dot), this.meter), node);
      else if (node.kind === 'assign') this.pipeline(node, dot);
      else if (node.kind === 'range') this.range(node, dot);
      else {
        const value = this.pipeline(node, dot);
        if (isTrue(value, this.meter)) this.list(node.body, node.kind === 'with' ? value : dot);
        else this.list(node.otherwise, dot);
      }
    }
  }

  private emit(text: string, action?: Print): void {
    this.meter.allowText((this.length += text.length));
    this.write(text, action);
  }

  private pipeline({ targets, value }: Pipeline, dot: Datum): Datum {
    const result = this.value(value, dot);
    for (const { id } of targets) this.variables[id] = result;
    return result;
  }

  private range(block: Block, dot: Datum): void {
    const [element, key] = block.targets.toReversed();
    let empty = true;
    for (const entry of this.entries(this.pipeline(block, dot))) {
      empty = false;
      if (key) this.variables[key.id] = entry[0];
      if (element) this.variables[element.id] = entry[1];
      this.list(block.body, entry[1]);
    }
    if (empty) this.list(block.otherwise, dot);
  }

  private *entries(value: Datum): Iterable<[Datum, Datum]> {
    if (Array.isArray(value)) yield* value.entries();
    else if (isObject(value)) for (const key of keysOf(value, this.meter).sort()) yield [key, value[key]];
    else if (typeof value === 'number' && Number.isInteger(value)) for (let n = 0; n < value; n++) yield [n, n];
    else if (!isAbsent(value)) throw new Error(`cannot range over ${kindOf(value)}`);
  }

  private value(expression: Expression, dot: Datum): Datum {
    this.meter.spend(1);
    this.current = expression;
    switch (expression.kind) {
      case 'constant':
        return expression.value;
      case 'dot':
        return dot;
      case 'variable':
        return this.variables[expression.variable.id];
      case 'fields': {
        const of = this.value(expression.of, dot);
        this.current = expression;
        return this.fields(
          of,
          expression.fields.map(({ key }) => key),
        );
      }
      case 'call': {
        const definition = FUNCTIONS[expression.name];
        const args: Datum[] = [];
        for (const argument of expression.args) {
          args.push(this.value(argument, dot));
          if ('stopsAt' in definition && isTrue(args.at(-1), this.meter) === definition.stopsAt) break;
        }
        this.current = expression;
        return definition.apply(args, this.meter);
      }
    }
  }

  private fields(of: Datum, keys: (string | number)[]): Datum {
    this.meter.spend(keys.length);
    const [first, id] = keys;
    if (of !== this.root || first !== 'Steps' || id === undefined) return keys.reduce<Datum>(member, of);
    // Reading one step should not cost a view of them all.
    const { steps } = this.scope;
    return keys.slice(2).reduce<Datum>(member, Object.hasOwn(steps, id) ? steps[id]?.output : undefined);
  }
}
