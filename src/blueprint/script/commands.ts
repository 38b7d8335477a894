import { BUILTINS, readsStdin } from './builtins';
import { asCode, readOptions, sourcesOf, type Argument, type Call, type Options, type Rule } from './call';
import type { Source } from './flow';

const SHELL = /^((ba|da|a|k|mk|z|c|tc|fi|rba)?sh|\$\{?(SHELL|BASH)\}?)$/;
/** Any word after one of these may begin a command. */
const RUNNERS = ['docker', 'podman', 'nerdctl', 'kubectl', 'oc', 'lxc', 'incus'];
const IGNORE_STDIN = ['echo', 'printf', 'date', 'pwd', 'mktemp', 'dirname', 'basename', 'seq', 'expr', 'nproc', 'id'];
/** Only an interactive shell evaluates these, and ENV is a usual name for something else. */
const INTERACTIVE_VARIABLES = ['ENV', 'PS0', 'PS1', 'PS2', 'PROMPT_COMMAND'];
/** Wrappers within wrappers. */
const MAX_DEPTH = 16;

/** Commands that run the command that follows: the options that take a value, and how many operands come first. */
const WRAPPERS: Record<string, [valued: string, operands?: number]> = {
  builtin: [''],
  busybox: [''],
  chroot: [' userspec groups', 1],
  chrt: ['', 1],
  command: [''],
  doas: ['uC'],
  env: ['uCSaP unset chdir split-string argv0'],
  exec: ['a'],
  flock: ['wE timeout wait conflict-exit-code', 1],
  gosu: ['', 1],
  ionice: ['cn class classdata'],
  nice: ['n adjustment'],
  nohup: [''],
  nsenter: ['tSG target'],
  setsid: [''],
  sshpass: ['pfdP'],
  stdbuf: ['ioe input output error'],
  strace: ['eopsuE'],
  sudo: ['ugpCDRThUrt user group prompt chdir chroot host role type close-from command-timeout other-user'],
  taskset: ['', 1],
  time: ['fo format output'],
  timeout: ['sk signal kill-after', 1],
  unshare: ['SGRw'],
  xargs: ['adEILnPsJ arg-file delimiter max-args max-procs max-chars'],
};

const RULES: Record<string, Rule> = {
  ...BUILTINS,
  su: commandOption,
  runuser: commandOption,
  script: commandOption,
  watch: (args, call) => asCode(readOptions(args, 'n interval').operands, call, []),
  parallel: (args, call) => {
    const words = readOptions(args, 'jnNSaI jobs').operands;
    const end = words.findIndex(({ text }) => text.startsWith(':::'));
    const command = end < 0 ? words : words.slice(0, end);
    asCode(command.length ? command : words, call, []);
    if (!words.length) call.flow.use(call.stdin, 'code');
  },
  ssh: (args, call) => {
    const valued = 'BbcDEeFIiJLlmOoPpQRSWw';
    const { operands } = readOptions(readOptions(args, valued).operands.slice(1), valued);
    asCode([...operands, ...args.filter(({ text }) => /^(-o)?\w+Command\b/i.test(text))], call, []);
    if (!operands.length) call.flow.use(call.stdin, 'code');
  },
};

/** Records what a command does with its words, and gives the sources of what it prints. */
export function runCommand([head, ...args]: Argument[], call: Call, depth = 0): Source[] {
  if (!head) return [];
  const { flow, stdin } = call;
  if (head.isAll && args.length === 0 && /^@./.test(call.positional)) return relay(call);
  const name = baseName(head);
  const sources = sourcesOf(args);
  flow.use(depth < MAX_DEPTH ? head.sources : sourcesOf([head, ...args]), 'command');
  if (depth === MAX_DEPTH) return [];
  // The list may be empty.
  if (head.isAll) runCommand(args, call, depth + 1);
  const wrapper = Object.hasOwn(WRAPPERS, name) && WRAPPERS[name];
  if (wrapper) {
    const options = readOptions(args, wrapper[0]);
    return runCommand(unwrap(name, options, wrapper[1] ?? 0, call), call, depth + 1).concat(sources);
  }

  if (Object.hasOwn(RULES, name)) RULES[name]?.(args, call);
  else if (SHELL.test(name)) shell(args, call);
  else if (name === 'find') for (const command of findActions(args)) runCommand(command, call, depth + 1);
  else {
    const at = args.findIndex(
      (word, index) =>
        SHELL.test(baseName(word)) && (RUNNERS.includes(name) || /^-[a-z]*c/.test(args[index + 1]?.text ?? '')),
    );
    if (at >= 0) shell(args.slice(at + 1), call);
  }

  // It may be a function of the script's own.
  flow.invocations.push({ head, args, call, depth });
  flow.assign(`@${name}`, sources);
  flow.assign(`<${name}`, stdin);
  flow.assign('_', sourcesOf(args.slice(-1)));
  if (name === 'grep' && args.some(({ text }) => /^-[a-zA-Z]*c/.test(text)) && args.length <= 3) return [];
  return [...sources, `${name}()`, ...(name === 'wc' || IGNORE_STDIN.includes(name) ? [] : stdin)];
}

/** A function such as `retry` runs its arguments. Only the first is the command, and each call says what that is. */
function relay({ flow, positional, stdin }: Call): Source[] {
  flow.relays.add(positional);
  flow.assign(`<${positional}`, stdin);
  flow.use([positional], 'command', () => flow.shifted.has(positional));
  return [`${positional}()`, positional, ...stdin];
}

export function baseName({ text }: Argument): string {
  return text.slice(text.lastIndexOf('/') + 1);
}

/** Gives the command that a wrapper runs. */
function unwrap(name: string, { flags, values, switches, operands }: Options, skipped: number, call: Call): Argument[] {
  const { flow } = call;
  flow.use(sourcesOf([...switches, values.get('S'), values.get('split-string')]), 'command');
  let words = operands.slice(skipped);
  if (name === 'command' && /v/i.test(flags)) return [];
  if (name === 'exec' && !words.length) flow.assign('<', call.stdin);
  if (name === 'flock' && /^(-c|--command)$/.test(words[0]?.text ?? ''))
    return [{ text: 'sh', sources: [] }, { text: '-c', sources: [] }, ...words.slice(1)];
  if (name === 'env' || name === 'sudo') {
    const end = words.findIndex(({ text }) => !/^\w+=/.test(text));
    for (const { text, sources } of end < 0 ? words : words.slice(0, end))
      flow.assign(text.slice(0, text.indexOf('=')), sources);
    words = end < 0 ? [] : words.slice(end);
  }
  if (name === 'env' && (values.has('S') || values.has('split-string'))) asCode(words, call, []);
  if (name === 'sudo' && /[si]/.test(flags)) flow.use(words.length ? sourcesOf(words) : call.stdin, 'code');
  if (name !== 'xargs') return words;
  const read = [...call.stdin, ...sourcesOf([values.get('a')])];
  const blank =
    (values.get('I') ?? values.get('J') ?? values.get('replace'))?.text ?? (flags.includes('i') ? '{}' : undefined);
  if (blank !== undefined) return fill(words, blank, read);
  return [...(words.length ? words : [{ text: 'echo', sources: [] }]), { text: '', sources: read }];
}

function fill(words: Argument[], blank: string, sources: Source[]): Argument[] {
  return words.map((word) => (word.text.includes(blank) ? { ...word, sources: [...word.sources, ...sources] } : word));
}

function findActions(args: Argument[]): Argument[][] {
  const firstTest = args.findIndex(({ text }) => /^-\w\w/.test(text));
  const paths = args.slice(0, Math.max(0, firstTest));
  const actions: Argument[][] = [];
  let current: Argument[] | undefined;
  for (const word of fill(args, '{}', sourcesOf(paths))) {
    if (word.text === ';' || word.text === '+') current = undefined;
    else if (current) current.push(word);
    else if (/^-(exec|ok)(dir)?$/.test(word.text)) actions.push((current = []));
  }
  return actions;
}

function shell(args: Argument[], call: Call): void {
  const { flags, switches, values, operands } = readOptions(args, 'oO rcfile init-file');
  const [first, ...rest] = operands;
  call.flow.use(sourcesOf([...switches, ...values.values()]), 'code');
  if (flags.includes('i')) call.flow.use(INTERACTIVE_VARIABLES, 'code');
  if (flags.includes('c')) return asCode([first], call, sourcesOf(rest));
  if (flags.includes('s') || !first || readsStdin(first)) call.flow.use(call.stdin, 'code');
  // Without "--", a first operand could still turn out to be "-c".
  if (first && !(flags.includes('s') && args.some(({ text }) => text === '--'))) call.flow.use(first.sources, 'code');
}

function commandOption(args: Argument[], call: Call): void {
  const at = args.findIndex(({ text }) => /^(-[a-z]*c|--(session-)?command)/.test(text));
  if (at >= 0) {
    call.flow.use(sourcesOf([args[at]]), 'code');
    return asCode([args[at + 1]], call, []);
  }
  const dashes = args.findIndex(({ text }) => text === '--');
  call.flow.use([...call.stdin, ...sourcesOf(dashes < 0 ? [] : args.slice(dashes + 1))], 'code');
}
