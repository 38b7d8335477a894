import type { Segment } from '../../expr';
import type { Json, OutputGate } from '../../plan';
import type { Written } from '../check/outline';
import { checkEquals, follow, type Shape } from '../check/shape';
import type { Site } from '../check/site';
import type { Field } from '../source/field';
import { quote, suggest } from '../wording';
import { compileTemplate } from './values';

/** The gates of a step, read against its output, or of a loop with a body, read against its aggregate. */
export function compileGates({ field, keys }: Written, output: Shape, site: Site): OutputGate[] | undefined {
  const gates = (keys.gates ?? []).map((gate, index): OutputGate => {
    const at = field.at('gates').at(index);
    const shape = followDotted(at.at('field'), gate.field, output);
    if (shape) checkEquals(shape, at.at('equals'));
    const message = gate.message && compileTemplate(at.at('message'), gate.message, site);
    const common = { field: gate.field, equals: gate.equals as Json, message };

    if (gate.action === 'skip_to') return { ...common, action: 'skip_to', node: skipTarget(at, gate.skip_to, site) };
    at.refuse(['skip_to'], 'goes only with "action: skip_to".');
    if (gate.action === 'needs_input' && !site.around.step) {
      at.at('action').report('BAD_VALUE', 'A loop cannot ask for input. Put this gate on a step of its body.');
    }
    return { ...common, action: gate.action };
  });
  return gates.length > 0 ? gates : undefined;
}

function followDotted(field: Field, path: string, output: Shape): Shape | undefined {
  const keys = path.split('.');
  if (keys.includes('') || /^\$\.|[[\]{}]/.test(path)) {
    field.report('BAD_PATH', '"field" is a dotted path into the output, such as "ok" or "items.0.state".');
    return undefined;
  }
  let start = 0;
  const segments = keys.map((key): Segment => ({ key, span: [start, (start += key.length + 1) - 1] }));
  return follow(output, segments, 'The output', field);
}

function skipTarget(gate: Field, id: string | undefined, { around }: Site): number {
  const { outline, order, node, step } = around;
  const field = gate.at('skip_to');
  const instead = 'Put "when" on the steps to skip.';
  const target = outline.nodes.find((each) => each.id === id);
  if (step && node.loop) gate.at('action').report('BAD_SKIP', `"skip_to" cannot be used inside a loop. ${instead}`);
  else if (order.needs) gate.at('action').report('BAD_SKIP', `"skip_to" cannot be used in a graph. ${instead}`);
  else if (id === undefined) {
    if (gate.lacks('skip_to')) gate.report('MISSING_KEY', 'This gate needs "skip_to": the id of a later step.');
  } else if (!target) {
    const later = outline.nodes.slice(node.index + 1).map((each) => each.id);
    field.report(
      'UNKNOWN_STEP',
      `No top-level step is named ${quote(id)}.${suggest(id, later, 'The later steps are')}`,
    );
  } else if (target.index <= node.index) {
    field.report('BAD_SKIP', `"skip_to" goes only forward, and ${quote(id)} is not later. To repeat, use "until".`);
  }
  return target?.index ?? -1;
}
