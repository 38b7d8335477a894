import type { Analysis } from '../analysis';
import { memoBySource } from '../memo';
import type { Scope } from '../scope';
import { Evaluation, type Writer } from './evaluate';
import { parse } from './parse';
import { findReferences } from './references';
import { TemplateError } from './syntax';

export type { Print, TemplateNode } from './syntax';

/** Throws on a template in which `analyseTemplate` finds a fault of syntax. */
export const parseTemplate = memoBySource(parse);

export function analyseTemplate(source: string): Analysis {
  try {
    return findReferences(parseTemplate(source));
  } catch (thrown) {
    if (!(thrown instanceof TemplateError)) throw thrown;
    return { references: [], problems: [{ code: 'BAD_TEMPLATE', message: thrown.message, span: thrown.span }] };
  }
}

export function writeTemplate(source: string, scope: Scope, write: Writer): void {
  if (source.includes('{{')) new Evaluation(scope, write).run(parseTemplate(source), source);
  else write(source);
}

export function renderTemplate(source: string, scope: Scope): string {
  let result = '';
  writeTemplate(source, scope, (text) => (result += text));
  return result;
}
