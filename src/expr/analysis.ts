/** Offsets into an expression's source. The end is exclusive. */
export type Span = [start: number, end: number];

export type Root =
  | 'input'
  | 'steps'
  | 'loops'
  | 'saga'
  | 'step'
  | 'workdir'
  | 'loop'
  | 'item'
  | 'index'
  | 'answer'
  | 'output'
  | 'arguments'
  | 'compensation'
  | 'policy';

export interface Segment {
  key: string | number;
  span: Span;
}

/**
 * A part of the scope that an expression reads, in one spelling for every language.
 * The path runs as far as it is known at load, and all below its end may be read.
 * Under `steps` it is the id, then `output` or `facts`, then fields: `steps.a.output.data.f`,
 * `.Steps.a.f` and the guard path `a.f` are all `a, output, f`.
 */
export interface Reference {
  root: Root;
  span: Span;
  path: Segment[];
}

export interface ExprProblem {
  code: 'BAD_CEL' | 'BAD_PATH' | 'BAD_TEMPLATE' | 'UNSAFE_SHELL' | 'BAD_SCRIPT';
  /** What is wrong, and how to mend it. */
  message: string;
  span: Span;
}

/** What loading learns of an expression. Whether each reference can be read where it stands is the loader's to say. */
export interface Analysis {
  references: Reference[];
  problems: ExprProblem[];
}
