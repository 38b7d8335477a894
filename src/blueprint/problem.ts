import { messageOf } from '../plan';
import { excerptOf, formatProblems, harmless, type Excerpt } from './format';

/** Each is explained in docs/diagnostics.md. */
export const PROBLEM_CODES = [
  'UNREADABLE_FILE',
  'FILE_NOT_FOUND',
  'OUTSIDE_FOLDER',
  'NO_BLUEPRINT',
  'DUPLICATE_VERSION',
  'LIMIT_EXCEEDED',
  'TOO_MANY_PROBLEMS',
  'BAD_YAML',
  'TAB_INDENT',
  'DUPLICATE_KEY',
  'UNQUOTED_TEMPLATE',
  'BAD_ALIAS',
  'UNKNOWN_KEY',
  'MISSING_KEY',
  'MISPLACED_KEY',
  'CONFLICTING_KEYS',
  'BAD_VALUE',
  'BAD_SCHEMA',
  'BAD_ID',
  'DUPLICATE_ID',
  'UNBOUNDED_LOOP',
  'NESTED_LOOP',
  'CONSTANT_GUARD',
  'BAD_FOREACH',
  'BAD_SKIP',
  'NO_PRODUCER',
  'NEEDS_CYCLE',
  'UNKNOWN_WORKER',
  'UNKNOWN_STEP',
  'UNKNOWN_FIELD',
  'UNKNOWN_VARIABLE',
  'NOT_RUN_YET',
  'OUT_OF_SCOPE',
  'BAD_CEL',
  'BAD_PATH',
  'BAD_TEMPLATE',
  'BAD_SCRIPT',
  'UNSAFE_SHELL',
  'NEVER_EQUAL',
  'NO_EFFECT',
] as const;

export type ProblemCode = (typeof PROBLEM_CODES)[number];

const WARNINGS: ProblemCode[] = ['NEVER_EQUAL', 'NO_EFFECT'];
const MAX_PROBLEMS = 200;

export interface Problem {
  /** A blueprint with warnings alone still loads. */
  severity: 'error' | 'warning';
  code: ProblemCode;
  /** What is wrong, and how to mend it. */
  message: string;
  file: string;
  /** Both count from 1. A problem with a whole file is at 1:1, and has no excerpt. */
  line: number;
  column: number;
  excerpt?: Excerpt;
}

export class BlueprintError extends Error {
  override name = 'BlueprintError';

  constructor(readonly problems: Problem[]) {
    super(formatProblems(problems));
  }
}

export interface Place {
  file: string;
  text?: string;
  span?: [start: number, end: number];
}

/** Thrown past a limit, where reading on would cost much and tell little. */
class Halt extends Error {}

/** Collects the problems of one blueprint, each once, however many steps share the text that has it. */
export class Problems {
  private readonly found = new Map<string, Problem>();
  failed = false;

  report(place: Place, code: ProblemCode, message: string): void {
    const warning = WARNINGS.includes(code);
    this.failed ||= !warning;
    if (this.found.size < MAX_PROBLEMS || (!warning && this.found.size < 2 * MAX_PROBLEMS)) {
      const key = `${place.file}:${place.span?.[0] ?? ''}:${code}`;
      const same = place.span && code !== 'MISSING_KEY' ? key : key + message;
      if (!this.found.has(same)) this.found.set(same, problemAt(place, code, message));
    } else if (!warning) {
      const note = problemAt({ file: place.file }, 'TOO_MANY_PROBLEMS', 'There are more problems. Mend these first.');
      this.found.set('', note);
      throw new Halt();
    }
  }

  halt(place: Place, code: ProblemCode, message: string): never {
    this.report(place, code, message);
    throw new Halt();
  }

  /** Takes in problems that were found apart, as those of a manifest that many blueprints use. */
  adopt(other: Problems): void {
    this.failed ||= other.failed;
    for (const [key, problem] of other.found) this.found.set(key, problem);
  }

  /** Gives undefined if the work halts. */
  async during<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (thrown) {
      if (thrown instanceof Halt) return undefined;
      throw thrown;
    }
  }

  /** In reading order, within each file. */
  list(): Problem[] {
    const all = [...this.found.values()];
    const files = [...new Set(all.map(({ file }) => file))];
    const last = ({ code }: Problem): number => Number(code === 'TOO_MANY_PROBLEMS');
    return all.sort(
      (a, b) =>
        last(a) - last(b) || files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
    );
  }
}

function problemAt({ file, text, span }: Place, code: ProblemCode, message: string): Problem {
  return {
    severity: WARNINGS.includes(code) ? 'warning' : 'error',
    code,
    message: harmless(message),
    file,
    ...(text === undefined || span === undefined ? { line: 1, column: 1 } : excerptOf(text, span)),
  };
}

/** A library's or the system's message, as the start of one of ours. */
export function sentenceOf(thrown: unknown): string {
  const text = messageOf(thrown).replace(/\.$/, '');
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
