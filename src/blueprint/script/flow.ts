import type { Argument, Call } from './call';

/** A slot's number, or the name of something that can hold text: a variable, a function's input, and so on. */
export type Source = number | string;

/** Each completes the sentence "This value would be ...". */
export const USES = {
  command: 'run as a command',
  code: 'run as shell code',
  arithmetic: 'evaluated as arithmetic, which in bash can run commands',
  name: 'used as the name of a variable, which in bash can run commands',
  format: "the start of printf's format, where it could be read as the option -v",
  descriptor: 'the target of ">&", which bash expands twice',
} as const;

export type Use = keyof typeof USES;

export interface Hazard {
  use: Use;
  /** The variable that carries the value there. */
  through?: string;
}

export interface Invocation {
  head: Argument;
  args: Argument[];
  call: Call;
  depth: number;
}

/** Where text can go in one script. It ignores order and branches, so it may see a path that no run takes, and misses none for that reason. */
export class Flow {
  readonly arrays = new Set<string>();
  readonly maps = new Set<string>();
  /** What the script itself writes into each variable. */
  readonly texts = new Map<string, Set<string>>();
  /** The argument lists of the functions that run "$@". */
  readonly relays = new Set<string>();
  /** Lists of arguments that `shift` or `set` changes, so that any of them may come first. */
  readonly shifted = new Set<string>();
  /** Commands whose names may turn out to be such a function, or a variable. */
  readonly invocations: Invocation[] = [];
  private readonly inputs = new Map<string, Source[][]>();
  private readonly uses: { sources: Source[]; use: Use; applies?: () => boolean }[] = [];

  assign(name: string, sources: Source[]): void {
    this.inputs.getOrInsert(name, []).push(sources);
  }

  write(name: string, text: string): void {
    if (text.trim() === '') return;
    this.texts.getOrInsert(name, new Set()).add(text);
    // What `${!name}` reads.
    this.assign(`!${name}`, [text]);
  }

  /** `applies` is asked once the whole script has been read. */
  use(sources: Source[], use: Use, applies?: () => boolean): void {
    if (sources.length) this.uses.push({ sources, use, applies });
  }

  /** Every slot and name whose text may be run. */
  hazards(): Map<Source, Hazard> {
    const hazards = new Map<Source, Hazard>();
    for (const { sources, use, applies } of this.uses) {
      if (applies && !applies()) continue;
      const pending = sources.map((source): [Source, string?] => [source]);
      for (const [source, through] of pending) {
        if (hazards.has(source)) continue;
        hazards.set(source, { use, through });
        if (typeof source === 'number') continue;
        const carrier = /^\w+$/.test(source) ? source : through;
        for (const input of this.inputs.get(source)?.flat() ?? []) pending.push([input, carrier]);
      }
    }
    return hazards;
  }
}
