import type { Argument, Call } from './call';
import { baseName, runCommand } from './commands';
import type { Flow, Hazard, Invocation, Source } from './flow';
import { TooDeep } from './parse';

/** Of the commands that a script does not spell out. */
const MAX_WORDS = 200_000;
/** Each round follows one more function that calls a function, or variable that names a variable. */
const MAX_ROUNDS = 32;

/** Traces what a script runs by way of its own variables and functions, once all of those are known. */
export function settle(flow: Flow, outermost: Call): Map<Source, Hazard> {
  const unrelayed = new Set<Invocation>();
  const traced = new Set<string>();
  let words = 0;

  function run(command: Argument[], call: Call, depth: number): Source[] {
    if ((words += command.length) > MAX_WORDS) throw new TooDeep();
    return runCommand(command, call, depth + 1);
  }

  /** `SSH="ssh host"; $SSH ...` */
  function expandCommands(): void {
    for (let invocation; (invocation = flow.invocations.pop());) {
      const { head, args, call, depth } = invocation;
      unrelayed.add(invocation);
      for (const text of flow.texts.get(variableIn(head)) ?? []) run([...wordsOf(text), ...args], call, depth);
    }
  }

  /** `retry() { "$@"; }; retry ...` */
  function relayCommands(): number {
    const ready = [...unrelayed].filter(({ head }) => flow.relays.has(`@${baseName(head)}`));
    for (const invocation of ready) {
      const { head, args, call, depth } = invocation;
      const relay = `@${baseName(head)}`;
      unrelayed.delete(invocation);
      flow.assign(`${relay}()`, run(args, { ...call, stdin: [`<${relay}`] }, depth));
    }
    return ready.length;
  }

  /** `code='...'; eval "$code"` */
  function evaluateTexts(hazards: Map<Source, Hazard>): number {
    const before = traced.size;
    for (const [name, texts] of [...flow.texts]) {
      const use = hazards.get(name)?.use;
      if (traced.has(name) || (use !== 'code' && use !== 'arithmetic')) continue;
      traced.add(name);
      for (const text of [...texts]) outermost.code(use === 'code' ? text : `((${text}))`);
    }
    return traced.size - before;
  }

  for (let round = 0; round < MAX_ROUNDS; round++) {
    expandCommands();
    if (relayCommands() > 0) continue;
    const hazards = flow.hazards();
    if (evaluateTexts(hazards) === 0) return hazards;
  }
  throw new TooDeep();
}

function variableIn({ text }: Argument): string {
  return /^\$\{?(\w+)(\[[@*]\])?\}?$/.exec(text)?.[1] ?? '';
}

/** An expansion in the text is not followed further: `CMD="sudo $CMD"` would never end. */
function wordsOf(text: string): Argument[] {
  return (text.match(/\S+/g) ?? []).map((word) => ({ text: word.replaceAll('$', ''), sources: [] }));
}
