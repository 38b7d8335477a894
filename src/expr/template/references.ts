import type { Analysis, Segment, Span } from '../analysis';
import { nearest } from '../wording';
import { ROOTS } from './roots';
import type { Expression, Pipeline, TemplateNode } from './syntax';

/** A path from `$`. Undefined stands for a value worked out from others, which are already reported whole. */
type Place = Segment[] | undefined;

export function findReferences(nodes: TemplateNode[]): Analysis {
  const analysis: Analysis = { references: [], problems: [] };
  const variables = new Map<number, Place>([[0, []]]);

  function list(nodes: TemplateNode[], dot: Place): void {
    for (const node of nodes) {
      if (node.kind === 'print') read(node.value, dot);
      else if (node.kind === 'assign') bind(node, dot);
      else if (node.kind !== 'text') {
        const place = node.kind === 'range' ? void read(node.value, dot) : bind(node, dot);
        list(node.body, node.kind === 'if' ? dot : place);
        list(node.otherwise, dot);
      }
    }
  }

  function bind({ targets, value }: Pipeline, dot: Place): Place {
    const place = read(value, dot);
    for (const { id, reassigned } of targets) if (!reassigned) variables.set(id, place);
    return place;
  }

  /** Reports the whole of a value as read. A place with an unknown root is reported once, and then forgotten. */
  function read(expression: Expression, dot: Place): Place {
    const place = locate(expression, dot);
    return place && report(place, expression.span) ? place : undefined;
  }

  function locate(expression: Expression, dot: Place): Place {
    switch (expression.kind) {
      case 'constant':
        return undefined;
      case 'dot':
        return dot;
      case 'variable':
        return variables.get(expression.variable.id);
      case 'fields': {
        const [first] = expression.fields;
        if (expression.of.kind === 'dot' && dot?.length !== 0 && (first?.key === 'Input' || first?.key === 'Steps')) {
          const { key } = first;
          problem(
            `Inside "with" and "range", the dot is the current value. Write $.${key}, or for that value's own field, (index . "${key}").`,
            first.span,
          );
          return undefined;
        }
        return locate(expression.of, dot)?.concat(expression.fields);
      }
      case 'call': {
        const [first, ...rest] = expression.args;
        if (expression.name === 'index' && first) return indexed(locate(first, dot), rest, dot, expression.span);
        for (const argument of expression.args) read(argument, dot);
        return undefined;
      }
    }
  }

  function indexed(place: Place, keys: Expression[], dot: Place, span: Span): Place {
    for (const key of keys) {
      if (key.kind === 'constant' && (typeof key.value === 'string' || typeof key.value === 'number')) {
        place = place?.concat({ key: key.value, span: key.span });
      } else {
        if (place) report(place, span);
        place = undefined;
        read(key, dot);
      }
    }
    return place;
  }

  function report([head, ...path]: Segment[], span: Span): boolean {
    if (!head) return [...ROOTS.keys()].every((key) => report([{ key, span }], span));
    const entry = ROOTS.get(String(head.key));
    if (!entry) {
      problem(`A template has no ".${head.key}". ${hintFor(String(head.key))}`, head.span);
      return false;
    }
    if (entry.field) path.unshift({ key: entry.field, span: head.span });
    if (entry.root === 'steps' && path[0]) path.splice(1, 0, { key: 'output', span: path[0].span });
    analysis.references.push({ root: entry.root, span, path });
    return true;
  }

  function problem(message: string, span: Span): void {
    analysis.problems.push({ code: 'BAD_TEMPLATE', message, span });
  }

  list(nodes, []);
  return analysis;
}

function hintFor(name: string): string {
  const near = nearest(name, ROOTS.keys());
  if (near) return `Did you mean ".${near}"?`;
  const roots = [...ROOTS.keys()].map((root) => `.${root}`).join(', ');
  return `It can read ${roots}. If these braces are for another program, write {{ "{{.${name}}}" }}.`;
}
