import { clip, type Condition } from '../plan';
import { testCel } from './cel/evaluate';
import { describeGuard, testGuard } from './guard';
import type { Scope } from './scope';

/** Throws when CEL fails or gives something other than a boolean: that is never read as false. */
export function testCondition(condition: Condition, scope: Scope): boolean {
  return 'cel' in condition ? testCel(condition.cel, scope) : condition.guards.every((it) => testGuard(it, scope));
}

/** Quotes a check, as `when check.ok = true (was false)`. Of several guards, those that do not hold are quoted. */
export function describeCheck(condition: Condition, scope: Scope): string {
  if ('cel' in condition) {
    const source = clip(condition.cel.trim().replace(/\s+/g, ' '), 300);
    return `when ${source} (was ${String(testCel(condition.cel, scope))})`;
  }
  const unmet = condition.guards.filter((guard) => !testGuard(guard, scope));
  return `when ${(unmet.length > 0 ? unmet : condition.guards).map((it) => describeGuard(it, scope)).join(' and ')}`;
}
