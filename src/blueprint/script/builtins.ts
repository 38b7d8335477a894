import { asCode, asName, readOptions, sourcesOf, type Argument, type Call, type Rule } from './call';
import type { Source } from './flow';

/** The shell's own commands that run text, or that put it in a variable. */
export const BUILTINS: Record<string, Rule> = {
  eval: (args, call) => asCode(args, call),
  trap: (args, call) => asCode(readOptions(args, '').operands.slice(0, 1), call),
  alias: allCode,
  bind: allCode,
  compgen: allCode,
  complete: allCode,
  enable: allCode,
  fc: allCode,
  hash: (args, { flow }) => flow.use(sourcesOf([readOptions(args, 'p').values.get('p')]), 'command'),
  source,
  '.': source,
  let: (args, call) => args.forEach((argument) => arithmetic(argument, call)),
  declare,
  typeset: declare,
  local: declare,
  export: declare,
  readonly: declare,
  unset: (args, call) => args.forEach((argument) => asName(argument, call)),
  set,
  shift: (_, { flow, positional }) => void flow.shifted.add(positional),
  wait: (args, call) => store(readOptions(args, 'p').values.get('p'), [], call),
  getopts: ([, name, ...args], call) => {
    store(name, [], call);
    call.flow.assign('OPTARG', [call.positional, ...sourcesOf(args)]);
  },
  read: (args, call) => read(args, 'adinNptu', 'REPLY', call),
  mapfile,
  readarray: mapfile,
  printf,
  test,
  '[': test,
};

function allCode(args: Argument[], { flow }: Call): void {
  flow.use(sourcesOf(args), 'code');
}

export function readsStdin({ text }: Argument): boolean {
  return /^(-|\/dev\/stdin|\/(dev|proc\/self)\/fd\/\d+)$/.test(text);
}

function source(args: Argument[], call: Call): void {
  const [file] = readOptions(args, '').operands;
  if (file) call.flow.use(readsStdin(file) ? call.stdin : file.sources, 'code');
}

function set(args: Argument[], { flow, positional }: Call): void {
  flow.assign(positional, sourcesOf(args));
  if (sourcesOf(args).length > 0 || readOptions(args, 'o').operands.length > 0) flow.shifted.add(positional);
}

function arithmetic({ text, sources }: Argument, call: Call): void {
  call.flow.use(sources, 'arithmetic');
  call.code(`((${text}))`);
}

function store(name: Argument | undefined, sources: Source[], call: Call): void {
  if (!name) return;
  asName(name, call);
  call.flow.assign(name.text.replace(/\[.*/s, ''), sources);
}

function declare(args: Argument[], call: Call): void {
  const { flow } = call;
  const { flags, switches, operands } = readOptions(args, '');
  flow.use(sourcesOf(switches), 'name');
  for (const operand of operands) {
    const [, name, value] = /^(\w+)(?:\+?=(.*))?$/s.exec(operand.text) ?? [];
    if (!name) {
      asName(operand, call);
      continue;
    }
    flow.assign(name, operand.sources);
    if (flags.includes('i')) arithmetic({ text: value ?? '', sources: [name] }, call);
    if (flags.includes('n')) flow.use([name], 'name');
    if (flags.includes('n') && value) flow.assign(name, [value]);
    if (flags.includes('A')) flow.maps.add(name);
    if (/a/i.test(flags)) flow.arrays.add(name);
    // Given to an array, text such as "($(command))" is parsed as a list.
    if (!operand.isList) flow.use(operand.sources, 'code', () => flow.arrays.has(name));
  }
}

function read(args: Argument[], valued: string, fallback: string, call: Call): void {
  const { values, switches, operands } = readOptions(args, valued);
  call.flow.use(sourcesOf(switches), 'name');
  call.flow.use(sourcesOf([values.get('C')]), 'code');
  call.flow.assign(fallback, call.stdin);
  for (const name of [values.get('a'), ...operands]) store(name, call.stdin, call);
}

function mapfile(args: Argument[], call: Call): void {
  read(args, 'dnOsuCc', 'MAPFILE', call);
}

function printf(args: Argument[], call: Call): void {
  const { values, switches, operands } = readOptions(args, 'v');
  store(values.get('v'), sourcesOf(operands), call);
  const [format] = operands;
  const couldBeOption =
    format && operands.length > 1 && /^[\uFDD0$`]/.test(format.text) && !args.some(({ text }) => text === '--');
  call.flow.use(sourcesOf([couldBeOption ? format : undefined, ...(operands.length ? switches : [])]), 'format');
}

function test(args: Argument[], call: Call): void {
  for (const name of args.filter((_, at) => args[at - 1]?.text === '-v')) asName(name, call);
}
