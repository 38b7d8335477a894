import { analyseTemplate, parseTemplate, type Print, type Span, type TemplateNode } from '../../expr';

/** An action of a template that prints. Its place in the list is its slot. */
export interface Printed {
  /** `digits` is a value that can only be a whole number, which no shell could run. */
  kind: 'raw' | 'digits' | 'text';
  span: Span;
  /** The same action, marked as code. */
  asRaw: string;
}

/** Empty for a template that has a fault. */
export function printsOf(source: string): Printed[] {
  if (!source.includes('{{')) return [];
  const { references, problems } = analyseTemplate(source);
  if (problems.length > 0) return [];
  const indexes = new Set(references.filter(({ root }) => root === 'index').map(({ span }) => span.join()));
  return actionsOf(parseTemplate(source)).map(({ value, span }) => {
    const called = value.kind === 'call' ? value.name : undefined;
    const digits = called === 'len' || (value.kind === 'fields' && indexes.has(value.span.join()));
    const written = source.slice(...value.span);
    const shown = written.length > 60 ? '...' : called ? `(${written})` : written;
    return { kind: called === 'raw' ? 'raw' : digits ? 'digits' : 'text', span, asRaw: `{{ raw ${shown} }}` };
  });
}

function actionsOf(nodes: TemplateNode[]): Print[] {
  return nodes.flatMap((node) =>
    node.kind === 'print' ? [node] : 'body' in node ? actionsOf([...node.body, ...node.otherwise]) : [],
  );
}
