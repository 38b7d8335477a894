import { textCost, type Meter } from '../meter';
import { filterName, type Environment, type Interpreter, type Node, type Value } from './tree';

const NODE_COST = 5;
const DEEPEST = 200;

/** The library has no limits of its own, so each of its steps is made to pass the meter. */
export function meterInterpreter(interpreter: Interpreter, meter: Meter): void {
  const evaluate = interpreter.evaluate.bind(interpreter);
  const renderBlock = interpreter.renderBlock.bind(interpreter);
  const applyFilter = interpreter.applyFilter.bind(interpreter);
  const weights = new WeakMap<Value, number>();
  /** Nodes of whose value only one field, or the length, is wanted, and what each last gave. */
  const glanced = new Map<unknown, Value | undefined>();
  let depth = 0;

  interpreter.evaluate = (node, environment) => {
    meter.spend(NODE_COST);
    if (++depth > DEEPEST) throw new Error('it nests too deeply');
    if (node?.type === 'MemberExpression' && (node.property as Node).type !== 'SliceExpression')
      glanced.set(node.object, undefined);
    if (node?.type === 'FilterExpression' && filterName(node.filter as Node) === 'length')
      glanced.set(node.operand, undefined);
    let result: Value;
    try {
      result = evaluate(node, environment);
    } finally {
      depth--;
    }
    if (glanced.has(node)) glanced.set(node, result);
    else meter.spend(weightOf(result, weights));
    const owner = result.type === 'FunctionValue' ? glanced.get(node?.object) : undefined;
    return owner ? meterMethod(result, owner) : result;
  };

  interpreter.renderBlock = (nodes, environment) => {
    meter.spend(NODE_COST + nodes.length);
    const text = renderBlock(nodes, environment);
    meter.allowText(text.length);
    meter.spend(textCost(text.length));
    return text;
  };

  interpreter.applyFilter = (operand, filter, environment) => {
    const name = filterName(filter);
    if (name !== 'length') meter.spend(4 * weightOf(operand, weights));
    if (filter.type === 'CallExpression' && ['replace', 'join', 'indent', 'tojson'].includes(name)) {
      const [positional, named] = interpreter.evaluateArguments(filter.args as Node[], environment);
      allowGrowth(name, operand, [...positional, ...named.values()]);
    }
    return applyFilter(operand, filter, environment);
  };

  function meterMethod(method: Value, owner: Value): Value {
    const call = method.value as (values: Value[], environment: Environment) => Value;
    const value: typeof call = (values, environment) => {
      if (typeof owner.value === 'string') {
        meter.spend(4 * weightOf(owner, weights));
        if (values.length > 1) allowGrowth('replace', owner, values);
      }
      return call(values, environment);
    };
    return Object.assign(Object.create(method) as Value, { value });
  }

  /** These put an argument in at many places, and so can build a giant text in one call. */
  function allowGrowth(name: string, operand: Value, values: Value[]): void {
    const text = typeof operand.value === 'string' ? operand.value : undefined;
    const sought = name === 'indent' ? '\n' : name === 'replace' ? values[0]?.value : '';
    const places = text?.split(typeof sought === 'string' ? sought : '').length ?? weightOf(operand, weights);
    const widths = values.flatMap(({ value }) => (Array.isArray(value) ? (value as Value[]) : [{ value }]));
    const widthOf = ({ value }: { value: unknown }): number =>
      typeof value === 'string' ? value.length : typeof value === 'number' && name !== 'replace' ? value : 0;
    meter.spend(places);
    meter.allowText(places * widths.reduce((widest, it) => Math.max(widest, widthOf(it)), 0));
  }
}

/** What it costs to visit all of a value, however often its parts are shared. */
function weightOf(of: Value, weights: WeakMap<Value, number>): number {
  const { value } = of;
  if (typeof value === 'string') return textCost(value.length);
  if (typeof value !== 'object' || value === null) return 0;
  let weight = weights.get(of);
  if (weight === undefined) {
    weight = 0;
    for (const [key, part] of (value as Value[] | Map<string, Value>).entries()) {
      // A namespace can be changed, which would make the weight of whatever holds it untrue.
      if (part.type === 'NamespaceValue') throw new Error('a namespace cannot be put inside another value');
      weight += 1 + (typeof key === 'string' ? textCost(key.length) : 0) + weightOf(part, weights);
    }
    if (of.type !== 'NamespaceValue') weights.set(of, weight);
  }
  return weight;
}
