import type { Scalar } from 'yaml';
import type { ExprProblem, Span } from '../../expr';
import type { Json } from '../../plan';
import type { Place, ProblemCode, Problems } from '../problem';
import { quote } from '../wording';
import { spanInScalar } from './offsets';

export interface Source {
  file: string;
  text: string;
  problems: Problems;
}

/** A value of a file, and where it was written. An alias shares the tree of its anchor. */
export interface Tree {
  value: Json;
  span: Span;
  scalar?: Scalar;
  children?: Map<string | number, Child>;
  /** Roughly its bytes as JSON, and how deep it nests, with aliases expanded. */
  size: number;
  depth: number;
  /** The first number in it that JSON would not keep as it was written. */
  inexact?: Tree;
  /** Keys that were reported as misspelt. */
  excused?: Set<string>;
}

export interface Child {
  tree: Tree;
  key?: Span;
}

/** A place in a file that problems can be reported at. One that the file leaves out stands for its parent. */
export class Field {
  constructor(
    readonly source: Source,
    private readonly child: Child | undefined,
    private readonly key?: string | number,
    private readonly parent?: Field,
  ) {}

  /** A whole file of text, such as a prompt. */
  static ofText(source: Source): Field {
    const { text } = source;
    return new Field(source, { tree: { value: text, span: [0, text.length], size: text.length, depth: 0 } });
  }

  get value(): Json | undefined {
    return this.child?.tree.value;
  }

  /** A scalar as it was written, so that `1.10` stays "1.10". */
  get written(): string | undefined {
    return this.child?.tree.scalar?.source;
  }

  get inexact(): Field | undefined {
    const tree = this.child?.tree.inexact;
    return tree && new Field(this.source, { tree });
  }

  /** What to call it at the start of a message. */
  get label(): string {
    if (this.key === undefined || !this.parent) return 'The file';
    return typeof this.key === 'string' ? quote(this.key) : `Each item of ${this.parent.label}`;
  }

  at(key: string | number): Field {
    return new Field(this.source, this.child?.tree.children?.get(key), key, this);
  }

  /** Whether the key was written, even with a value that was refused. */
  has(key: string): boolean {
    return this.child?.tree.children?.has(key) ?? false;
  }

  /** Whether the key is missing, and that is still to be reported. */
  lacks(key: string): boolean {
    return !this.has(key) && !this.child?.tree.excused?.has(key);
  }

  excuse(key: string): void {
    if (this.child) (this.child.tree.excused ??= new Set()).add(key);
  }

  /** Those of the keys that were written, in the file's order. */
  among<K extends string>(keys: readonly K[]): K[] {
    const written = [...(this.child?.tree.children?.keys() ?? [])];
    return written.filter((key): key is K => keys.includes(key as K));
  }

  /** `within` is a part of a text value. */
  place(within?: Span): Place {
    const { file, text } = this.source;
    if (!this.child) return this.parent?.place() ?? { file };
    const { tree, key } = this.child;
    if (tree.children) return { file, text, span: key ?? this.firstKey() ?? tree.span };
    if (!tree.scalar) return { file, text, span: within ?? tree.span };
    if (within) return { file, text, span: spanInScalar(text, tree.scalar, tree.span, within) };
    return { file, text, span: tree.span[0] === tree.span[1] ? (key ?? tree.span) : tree.span };
  }

  report(code: ProblemCode, message: string, within?: Span): void {
    this.source.problems.report(this.place(within), code, message);
  }

  reportAll(problems: ExprProblem[]): void {
    for (const { code, message, span } of problems) this.report(code, message, span);
  }

  reportKey(code: ProblemCode, message: string): void {
    const place = this.place();
    this.source.problems.report({ ...place, span: this.child?.key ?? place.span }, code, message);
  }

  /** Reports each of the keys that was written. `why` follows the key's name. */
  refuse(keys: readonly string[], why: string): void {
    for (const key of this.among(keys)) this.at(key).reportKey('MISPLACED_KEY', `${quote(key)} ${why}`);
  }

  /** The one of the keys that was written. Any other is reported. */
  oneOf<K extends string>(keys: readonly K[], rule = 'Keep one.'): K | undefined {
    const [first, ...others] = this.among(keys);
    for (const other of others) {
      this.at(other).reportKey('CONFLICTING_KEYS', `${quote(other)} cannot go with ${quote(first ?? '')}. ${rule}`);
    }
    return first;
  }

  private firstKey(): Span | undefined {
    return this.child?.tree.children?.values().next().value?.key;
  }
}
