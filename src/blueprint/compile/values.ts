import { analyseCel, analyseGuardPath, analyseJsonPath, analyseTemplate } from '../../expr';
import { isObject, type Condition, type EnvPart, type Guard, type Json, type Value } from '../../plan';
import { checkEquals } from '../check/shape';
import type { Site } from '../check/site';
import type { Field } from '../source/field';
import type { StepKeys } from '../syntax/step';
import { quote } from '../wording';

export function compileTemplate(field: Field, source: string, site: Site, offset = 0): string {
  if (source.includes('{{')) site.check(field, analyseTemplate(source), offset);
  return source;
}

export function compileCel(field: Field, source: string, expects: 'bool' | 'any', site: Site): string {
  site.check(field, analyseCel(source, expects));
  return source;
}

export function compileCondition(field: Field, given: StepKeys['when'], site: Site): Condition | undefined {
  if (!given) return undefined;
  if (!Array.isArray(given)) return { cel: compileCel(field.at('cel'), given.cel, 'bool', site) };
  const guards = given.map(({ path, equals, exists = true }, index): Guard => {
    const guard = field.at(index);
    const [shape] = site.check(guard.at('path'), analyseGuardPath(path));
    const test = guard.oneOf(['equals', 'exists']);
    if (guard.lacks('equals') && guard.lacks('exists'))
      guard.report('MISSING_KEY', 'A guard needs "equals" or "exists", as in "equals: true".');
    if (test !== 'equals') return { path, exists };
    if (shape) checkEquals(shape, guard.at('equals'));
    return { path, equals: equals as Json };
  });
  return { guards };
}

export function compileWith(field: Field, given: StepKeys['with'], site: Site): Record<string, Value> | undefined {
  const entries = Object.entries(given ?? {}).map(([name, value]): [string, Value] => {
    const at = field.at(name);
    if (typeof value === 'string' && value.includes('{{'))
      return [name, { template: compileTemplate(at, value, site) }];
    if (typeof value !== 'object' || value === null) return [name, { value }];

    at.oneOf(['from', 'cel', 'value']);
    if (isObject(at.value) && Object.keys(at.value).length === 0) {
      at.report('MISSING_KEY', `${at.label} needs "from", "cel" or "value". An empty map is {value: {}}.`);
    }
    if (value.cel !== undefined) return [name, { cel: compileCel(at.at('cel'), value.cel, 'any', site) }];
    if (value.from === undefined) return [name, { value: value.value as Json }];
    site.check(at.at('from'), analyseJsonPath(value.from));
    return [name, { from: value.from }];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** `${{` starts a template after a dollar sign, and `$${` is a way to write `${` itself. */
const VARIABLE = /\$?\$\{([^{}]*)\}/g;
const NAME = /^[A-Za-z_]\w*$/;

export function compileEnv(name: string, field: Field, source: string, site: Site): EnvPart[] {
  if (!NAME.test(name)) {
    field.reportKey('BAD_VALUE', `${quote(name)} cannot name a variable. Use ASCII letters, digits and "_".`);
  }
  const parts: EnvPart[] = [];
  let done = 0;
  const takeText = (end: number): void => {
    if (end > done) parts.push(compileTemplate(field, source.slice(done, end), site, done));
  };
  for (const { 0: whole, 1: inner = '', index } of source.matchAll(VARIABLE)) {
    takeText(index);
    done = index + whole.length;
    const variable = inner.replace(/^ENV:/, '');
    if (whole.startsWith('$$')) parts.push(whole.slice(1));
    else if (NAME.test(variable)) parts.push({ env: variable });
    else {
      const message = 'Only ${NAME} reads the environment, with no default. For the text itself, write $${...}.';
      field.report('BAD_VALUE', message, [index, done]);
    }
  }
  takeText(source.length);
  return parts;
}
