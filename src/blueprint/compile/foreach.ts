import { analyseGuardPath, type Reference } from '../../expr';
import { LIMITS, type Json, type Loop } from '../../plan';
import type { NodeOutline } from '../check/outline';
import { describeTypes, type Shape } from '../check/shape';
import type { Site } from '../check/site';
import { quote } from '../wording';

type Foreach = Pick<Extract<Loop, { mode: 'foreach' }>, 'mode' | 'items' | 'parallel'>;

export function compileItems(node: NodeOutline, site: Site): { repeat: Foreach; item?: Shape } | undefined {
  const { foreach: given, parallel = 1, max_iterations: bound = LIMITS.iterations } = node.keys;
  const field = node.field.at('foreach');
  const repeat = (items: Foreach['items']): Foreach => ({ mode: 'foreach', items, parallel: Math.max(1, parallel) });
  if (given === undefined) return undefined;
  if (Array.isArray(given)) {
    if (given.length > bound) {
      const message = `The list has ${given.length} items, but "max_iterations" is ${bound}. No item is ever dropped: raise it.`;
      field.report('LIMIT_EXCEEDED', message);
    }
    return { repeat: repeat({ list: given as Json[] }) };
  }

  if (/\{\{|^\$/.test(given)) {
    const found = given.startsWith('$.') ? 'a JSONPath' : 'a template';
    field.report('BAD_FOREACH', `"foreach" takes a plain path, such as input.files or list.items, not ${found}.`);
    return undefined;
  }
  const analysis = analyseGuardPath(given);
  const [shape] = site.check(field, analysis);
  const [reference] = analysis.references;
  const schema = reference && schemaKeyOf(reference, site);
  if (shape?.types && !shape.types.includes('array')) {
    field.report('BAD_FOREACH', `${quote(given)} is ${describeTypes(shape.types)}, and "foreach" needs an array.`);
  } else if (shape && !shape.types && schema) {
    field.report('BAD_FOREACH', `${quote(given)} is not declared as an array. Give it "type: array" in "${schema}".`);
  }
  return { repeat: repeat({ path: given }), item: shape?.items?.() };
}

/** The key of the schema that describes what is read, if it has one. */
function schemaKeyOf({ root, path: [id] }: Reference, { around: { input, outline } }: Site): string | undefined {
  if (root === 'input') return input.fields && 'input_schema';
  return outline.targets.get(String(id?.key))?.step?.outputSchema && 'output_schema';
}
