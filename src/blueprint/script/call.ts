import type { Flow, Source } from './flow';

export interface Argument {
  /** Without its quotes. Expansions and markers stay as they are written. */
  text: string;
  sources: Source[];
  /** It is written `name=(...)`. */
  isList?: boolean;
  /** It is written `"$@"`. */
  isAll?: boolean;
}

/** What a command can reach where it is called. */
export interface Call {
  flow: Flow;
  stdin: Source[];
  positional: string;
  /** Traces text that will be run as code: by a new shell if it is given `args`, and otherwise by this one. */
  code(text: string, args?: Source[]): void;
}

export type Rule = (args: Argument[], call: Call) => void;

export function sourcesOf(args: (Argument | undefined)[]): Source[] {
  return args.flatMap((argument) => argument?.sources ?? []);
}

export interface Options {
  /** The letters of the short options that are given. */
  flags: string;
  /** By letter, or by long name. */
  values: Map<string, Argument>;
  /** The words that hold no option's value. A value in one of them could choose any option. */
  switches: Argument[];
  operands: Argument[];
}

/** `valued` lists the options that take a value: first all their letters as one word, then their long names. */
export function readOptions(args: Argument[], valued: string): Options {
  const [letters = '', ...names] = valued.split(' ');
  const options: Options = { flags: '', values: new Map(), switches: [], operands: [] };
  let at = 0;
  for (let word; (word = args[at]) && /^[-+]/.test(word.text);) {
    at++;
    if (word.text === '--') break;
    const long = /^--([\w-]+)(=?)/.exec(word.text);
    const short = new RegExp(`^[-+]([^\\W${letters}]*)([${letters}]?)`).exec(word.text);
    const key = long ? long[1] : short?.[2];
    const rest = word.text.slice((long ?? short)?.[0].length);
    options.flags += long ? '' : (short?.[1] ?? '');
    if (!key || (long && !long[2] && !names.includes(key))) options.switches.push(word);
    else
      options.values.set(key, rest || long?.[2] ? { ...word, text: rest } : (args[at++] ?? { text: '', sources: [] }));
  }
  return { ...options, operands: args.slice(at) };
}

/** The words are joined with spaces, and then parsed by a shell. */
export function asCode(words: (Argument | undefined)[], call: Call, args?: Source[]): void {
  call.flow.use(sourcesOf(words), 'code');
  call.code(words.map((word) => word?.text ?? '').join(' '), args);
}

/** The word names a variable. Bash evaluates a subscript in it, however it was quoted. */
export function asName({ text, sources }: Argument, call: Call): void {
  call.flow.use(sources, 'name');
  if (text.includes('[')) call.code(`${text}=`);
}
