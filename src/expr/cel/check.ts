import { messageOf } from '../../plan';
import type { Span } from '../analysis';
import { compileRegex } from '../regex';
import { wrapCheck } from './hooks';
import { checkTimeText } from './time';
import { calleeOf, childrenOf, spanOf, type Node } from './tree';

const UNSUPPORTED = new Map<string | undefined, string>([
  ['uint', 'Unsigned integers are not supported. Use int.'],
  ['bytes', 'Bytes are not supported. Use a string.'],
  ['getDayOfYear', "getDayOfYear() is not supported: its answer would depend on the worker's time zone."],
]);

/** Thrown in the shape of the library's own errors. */
function refusal(summary: string, [start, end]: Span): Error {
  return Object.assign(new Error(summary), { summary, range: { start, end } });
}

/** Refuses what the library would answer wrongly, and teaches its checker what it would wrongly refuse. */
export function prepare(node: Node): void {
  const unsupported = whyUnsupported(node);
  if (unsupported) throw refusal(unsupported, spanOf(node));
  checkLiteralArgument(node);
  if (node.op === 'call' && node.args[0] === 'has') allowAnyPath(node);
  if (node.op === '==' || node.op === '!=' || node.op === 'in' || node.op === '?:') allowMixedTypes(node);
  childrenOf(node).forEach(prepare);
}

function whyUnsupported(node: Node): string | undefined {
  if (node.op === 'value' && typeof node.args === 'object' && node.args !== null)
    return UNSUPPORTED.get('length' in node.args ? 'bytes' : 'uint');
  if (node.op === 'rcall' && /^get[A-Z]/.test(node.args[0]) && node.args[2].length > 0)
    return 'Time zones are not supported: two workers could disagree about one. Leave it out to get UTC.';
  return UNSUPPORTED.get(calleeOf(node));
}

function checkLiteralArgument(node: Node): void {
  const callee = calleeOf(node);
  const argument = childrenOf(node).at(-1);
  if (argument?.op !== 'value' || typeof argument.args !== 'string') return;
  try {
    if (callee === 'matches') compileRegex(argument.args);
    if (callee === 'timestamp' || callee === 'duration') checkTimeText(callee, argument.args);
  } catch (error) {
    throw refusal(`${callee ?? ''}(): ${messageOf(error)}.`, spanOf(argument));
  }
}

/** The library's has() takes only dots, which cannot spell `steps['a-b']`. */
function allowAnyPath(node: Node): void {
  const [path, ...others] = childrenOf(node);
  if ((path?.op !== '.' && path?.op !== '[]') || others.length > 0)
    throw refusal('has() takes one field, as in has(input.name).', spanOf(node));
  wrapCheck(node, () => (checker, _, context) => {
    checker.check(path, context);
    return checker.getType('bool');
  });
}

/** Lets `2 == 2.0` and `ok ? 'text' : null` pass, as they do when the same values come from JSON. */
function allowMixedTypes(node: Node): void {
  wrapCheck(node, (check) => (checker, self, context) => {
    const types = childrenOf(node).map((child) => checker.check(child, context).name);
    const operands = types.slice(-2);
    const numeric = operands.every((type) => /^(list<)?(int|double)>?$/.test(type));
    const lists = operands.map((type) => type.startsWith('list'));
    const alike = lists[1] === (node.op === 'in' || lists[0]) && !(node.op === 'in' && lists[0]);
    const mixed = (numeric && alike) || (node.op !== 'in' && operands.includes('null'));
    try {
      return check(checker, self, context);
    } catch (error) {
      const { code } = error as { code?: string };
      if (!mixed || code === 'invalid_condition_type') throw error;
      return checker.getType(node.op === '?:' ? 'dyn' : 'bool');
    }
  });
}
