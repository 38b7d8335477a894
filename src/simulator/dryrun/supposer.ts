import { EVALUATOR, type Evaluator } from '../../engine';
import type { Reference, Scope } from '../../expr';
import { type Condition, type Json, type JsonObject, type RenderedScript, type Script, type Value } from '../../plan';
import { describeCondition } from '../describe';
import { piecesOf } from './pieces';
import type { Placeholders } from './placeholders';
import { celReads, guardReads, pathReads } from './references';

type Purpose = Parameters<Evaluator['test']>[2];

/** Something that the dry run took for granted, since it reads what is not yet known. */
export interface Supposition {
  /** The loop, for a loop's own expression or a step of its body. */
  loop: string | null;
  /** Null for a loop's own expression. */
  step: string | null;
  /** A `when` and a `policy` hold, an `until` or `while` takes every pass, and a `foreach` has as few items as will do. */
  kind: Purpose | 'foreach';
  expression: string;
}

/** An error in CEL, which `&&`, `||` and `?:` pass over wherever the rest decides. */
const UNKNOWN_CEL = 'dyn(1 / 0)';

/** The real evaluator wherever all that is read is known. Elsewhere it takes the way on which the most runs. */
export class Supposer implements Evaluator {
  readonly suppositions = new Map<string, Supposition>();

  /** `onScope` is shown the scope of each value and template. */
  constructor(
    private readonly unknown: Placeholders,
    private readonly onScope?: (scope: Scope) => void,
  ) {}

  test(condition: Condition, scope: Scope, purpose: Purpose): boolean {
    const known = this.verdict(condition, scope, purpose);
    if (known !== undefined) return known;
    this.suppose(scope, purpose, condition);
    if (purpose === 'when' || purpose === 'policy') return true;
    this.unknown.loops.add(scope.step.id);
    return (scope.loop?.iteration === scope.loop?.max_iterations) === (purpose === 'until');
  }

  value(value: Value, scope: Scope): Json {
    this.onScope?.(scope);
    if ('template' in value) return this.text(value.template, scope);
    if ('cel' in value) {
      const known = this.cel(value.cel, scope, (cel) => EVALUATOR.value({ cel }, scope));
      return known === undefined ? this.unknown.label(value.cel) : known;
    }
    const found = EVALUATOR.value(value, scope);
    const hidden = found === null && 'from' in value && this.readsUnknown(pathReads(value.from), scope);
    return hidden ? this.unknown.label(value.from) : found;
  }

  items(path: string, scope: Scope): Json | undefined {
    const found = EVALUATOR.items(path, scope);
    const [source = '', part] = path.split('.');
    const hidden = Array.isArray(found)
      ? this.unknown.hidesLength(found) || (part === 'iterations' && this.unknown.loops.has(source))
      : this.readsUnknown(guardReads(path), scope);
    if (!hidden) return found;
    this.suppose(scope, 'foreach', path);
    this.unknown.loops.add(scope.step.id);
    return Array.isArray(found) ? found : [this.unknown.label(`${path}[0]`)];
  }

  text(source: string, scope: Scope): string {
    this.onScope?.(scope);
    const { pieces } = piecesOf(source, scope, this.unknown);
    return pieces.map(([text]) => text).join('');
  }

  script(script: Script, scope: Scope): RenderedScript {
    this.onScope?.(scope);
    const { pieces, exact } = piecesOf(script.template, scope, this.unknown);
    if (exact) return EVALUATOR.script(script, scope);
    const parts = pieces.map(([text, action]): RenderedScript['parts'][number] => {
      const slot = (action && script.slots?.[action.slot]) ?? 'raw';
      return slot === 'raw' || slot === 'raw-literal' ? text : [slot, text];
    });
    return { parts };
  }

  jinja(source: string, variables: JsonObject): string {
    try {
      return EVALUATOR.jinja(source, variables);
    } catch (thrown) {
      if (!this.unknown.within(variables)) throw thrown;
      return `${this.unknown.label('this prompt cannot be rendered from placeholders, and is shown as written')}\n${source}`;
    }
  }

  /** Undefined if it turns on what is not known. */
  private verdict(condition: Condition, scope: Scope, purpose: Purpose): boolean | undefined {
    if ('cel' in condition) return this.cel(condition.cel, scope, (cel) => EVALUATOR.test({ cel }, scope, purpose));
    const guards = condition.guards.filter(({ path }) => !this.readsUnknown(guardReads(path), scope));
    if (!EVALUATOR.test({ guards }, scope, purpose)) return false;
    return guards.length === condition.guards.length || undefined;
  }

  /** Undefined if it turns on what is not known. */
  private cel<T>(source: string, scope: Scope, evaluate: (source: string) => T): T | undefined {
    const hidden = celReads(source).filter((reference) => this.unknown.readBy(reference, scope));
    if (hidden.length === 0) return evaluate(source);
    try {
      return evaluate(withoutReads(source, hidden));
    } catch {
      return undefined;
    }
  }

  private readsUnknown(references: Reference[], scope: Scope): boolean {
    return references.some((reference) => this.unknown.readBy(reference, scope));
  }

  private suppose({ step, loop }: Scope, kind: Supposition['kind'], about: Condition | string): void {
    const owner = step.kind === 'loop' ? { loop: step.id, step: null } : { loop: loop?.id ?? null, step: step.id };
    const key = `${owner.loop ?? ''} ${owner.step ?? ''} ${kind}`;
    if (this.suppositions.has(key)) return;
    this.suppositions.set(key, {
      ...owner,
      kind,
      expression: typeof about === 'string' ? about : describeCondition(about),
    });
  }
}

function withoutReads(source: string, references: Reference[]): string {
  return references
    .toSorted((a, b) => b.span[0] - a.span[0])
    .reduce((text, { span: [start, end] }) => {
      const [before, read, after] = [text.slice(0, start), text.slice(start, end), text.slice(end)];
      // A read that ends in an index stops short of its bracket.
      const rest = read.lastIndexOf('[') > read.lastIndexOf(']') ? after.replace(/^\s*\]/, '') : after;
      // `has` takes only a field, so the whole test is what is not known.
      const tested = /\bhas\s*\(\s*$/.test(before) && /^\s*\)/.test(rest);
      return tested ? `${before.replace(/has(?=\s*\(\s*$)/, '')}${UNKNOWN_CEL}${rest}` : before + UNKNOWN_CEL + rest;
    }, source);
}
