import type { Json } from '../../plan';
import type { Segment, Span } from '../analysis';
import type { FunctionName } from './functions';

export type TemplateNode = Text | Print | Assign | Block;

export interface Text {
  kind: 'text';
  text: string;
  span: Span;
}

export interface Print {
  kind: 'print';
  value: Expression;
  /** Counts a template's printing actions, in the order in which they are written. */
  slot: number;
  span: Span;
}

interface Assign extends Pipeline {
  kind: 'assign';
}

export interface Block extends Pipeline {
  kind: 'if' | 'with' | 'range';
  body: TemplateNode[];
  otherwise: TemplateNode[];
}

/** Each declaration has its own number, so nothing after the parser deals in names or scopes. `$` is 0. */
export interface Variable {
  id: number;
  reassigned: boolean;
}

export interface Pipeline {
  targets: Variable[];
  value: Expression;
}

/** A pipe is parsed as the call that it stands for. */
export type Expression = { span: Span } & (
  | { kind: 'constant'; value: Json }
  | { kind: 'dot' }
  | { kind: 'variable'; variable: Variable }
  | { kind: 'fields'; of: Expression; fields: Segment[] }
  | { kind: 'call'; name: FunctionName; args: Expression[] }
);

export class TemplateError extends Error {
  constructor(
    message: string,
    readonly span: Span,
  ) {
    super(message);
  }
}
