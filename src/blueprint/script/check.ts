import type { ExprProblem } from '../../expr';
import type { Script } from '../../plan';
import { USES, type Hazard, type Source } from './flow';
import { Heredocs } from './heredocs';
import { parseShell, TooDeep } from './parse';
import { layOut, type Place } from './places';
import type { Printed } from './prints';
import type { Shape } from './shapes';
import { findHazards } from './trace';

const HINTS: Partial<Record<Hazard['use'], string>> = {
  arithmetic: ' Compare with [ ] or test, and compute with expr.',
  code: ' Keep the code fixed, and pass the value to it as an argument.',
  format: ` Write printf '%s' first.`,
};

const MIXED_QUOTES = {
  refusal:
    'is quoted in different ways, depending on an "if", "with" or "range". Open and close quotes in the same branch',
};

interface Subject {
  source: string;
  shell: 'bash' | 'sh';
  prints: Printed[];
  shapes: Shape[];
  /** The values that `env` puts in each variable. */
  carried: Map<string, Printed[]>;
}

interface Verdict {
  script: Script;
  problems: ExprProblem[];
  envProblems?: Map<string, ExprProblem[]>;
}

/** What all the shapes of a script show together. */
interface Survey {
  places: Map<number, Place>;
  hazards: Map<Source, Hazard>;
  heredocs: Heredocs;
  broken?: ExprProblem;
}

/** Each value must have one quoting in every shape, and be run in none. Undefined if the script nests too deeply. */
export function checkScript(subject: Subject): Verdict | undefined {
  try {
    return judge(subject, survey(subject));
  } catch (thrown) {
    if (thrown instanceof TooDeep) return undefined;
    throw thrown;
  }
}

function survey({ source, shell, prints, shapes }: Subject): Survey {
  const heredocs = new Heredocs((slot) => prints[slot]?.kind !== 'raw');
  const found: Survey = { places: new Map(), hazards: new Map(), heredocs };
  for (const shape of shapes) {
    const tree = parseShell(shape.text);
    const { error, places, quotedHeredocs } = layOut(tree, shape.text, shell);
    // A shell runs the lines before a fault of syntax, so those count too.
    for (const [carrier, hazard] of findHazards(tree)) found.hazards.set(carrier, hazard);
    if (error) {
      const at = Math.min(shape.origin(error.pos), source.length - 1);
      const message = `The shell cannot parse this script: ${error.message.replace(/\uFDD0\d+\uFDD1/g, '{{…}}')}.`;
      found.broken ??= { code: 'BAD_SCRIPT', message, span: [at, at + 1] };
      continue;
    }
    for (const heredoc of quotedHeredocs) heredocs.add(heredoc, shape);
    for (const { slot, place } of places) found.places.set(slot, agree(found.places.get(slot) ?? place, place));
  }
  return found;
}

function judge({ source, prints, carried }: Subject, { places, hazards, heredocs, broken }: Survey): Verdict {
  const { template, slots: rewritten } = heredocs.rewrite(source);
  // Two blocks on one condition make shapes that cannot occur, so a fault counts only for a value that has no other.
  if (broken && prints.some(({ kind }, slot) => kind !== 'raw' && !places.has(slot))) {
    return { script: { template }, problems: [broken] };
  }

  const problems: ExprProblem[] = [];
  const slots = prints.map((print, slot): NonNullable<Script['slots']>[number] => {
    if (print.kind === 'raw') return rewritten.has(slot) ? 'raw-literal' : 'raw';
    const place = places.get(slot) ?? 'comment';
    const hazard = hazards.get(slot);
    if (hazard && print.kind === 'text') problems.push(unsafe(print, describe(hazard)));
    else if (typeof place === 'object') problems.push(unsafe(print, `${place.refusal}.`));
    // Arithmetic in sh takes no quotes, and digits need none.
    else if (hazard?.use === 'arithmetic' && (place === 'bare' || place === 'operand')) return 'double';
    else return place === 'literal' ? 'heredoc' : place;
    return 'comment';
  });

  const envProblems = new Map<string, ExprProblem[]>();
  for (const [name, values] of carried) {
    const hazard = hazards.get(name);
    const refusals = hazard && values.map((print) => unsafe(print, describe({ ...hazard, through: name })));
    if (refusals) envProblems.set(name, refusals);
  }
  return { script: slots.length > 0 ? { template, slots } : { template }, problems, envProblems };
}

function agree(known: Place, found: Place): Place {
  if (known === found || typeof known === 'object') return known;
  return typeof found === 'object' ? found : MIXED_QUOTES;
}

function describe({ use, through }: Hazard): string {
  return `would be ${USES[use]}${through ? `, by way of $${through}` : ''}.${HINTS[use] ?? ''}`;
}

function unsafe({ span, asRaw }: Printed, why: string): ExprProblem {
  return { code: 'UNSAFE_SHELL', message: `This value ${why} If you trust it as code, write ${asRaw}.`, span };
}
