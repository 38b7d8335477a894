import type { Json, Value } from '../plan';
import { evaluateCel } from './cel/evaluate';
import { selectFromScope } from './jsonpath/select';
import type { Scope } from './scope';
import { renderTemplate } from './template';

/** Resolves one `with` value. */
export function resolveValue(value: Value, scope: Scope): Json {
  if ('value' in value) return value.value;
  if ('from' in value) return selectFromScope(value.from, scope);
  if ('cel' in value) return evaluateCel(value.cel, scope);
  return renderTemplate(value.template, scope);
}
