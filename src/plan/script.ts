/** Where a value stands in a script. An `operand` is the word in an expansion such as `${name:-word}`. */
export type Quoting = 'bare' | 'double' | 'single' | 'ansi' | 'heredoc' | 'operand' | 'comment';

/** A `run` script, as the loader has checked it. */
export interface Script {
  template: string;
  /** One for each action that prints, in written order. `raw-literal` is raw text in a heredoc that was quoted. */
  slots?: (Quoting | 'raw' | 'raw-literal')[];
}

/** A script with its values filled in. Each string is code, and each value stays apart from it. */
export interface RenderedScript {
  parts: (string | [quoting: Quoting, value: string])[];
}
