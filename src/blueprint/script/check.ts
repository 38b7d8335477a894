import { parse } from 'unbash';
import type { Print } from '../../expr';
import type { ExprProblem } from '../../expr/analysis';
import type { Script } from '../../plan';
import { USES, type Hazard } from './flow';
import { Heredocs } from './heredocs';
import { layOut, type Place } from './places';
import type { Shape } from './shapes';
import { findHazards } from './trace';

const HINTS: Partial<Record<Hazard['use'], string>> = {
  arithmetic: 'Compare with [ ] or test, and compute with expr. ',
  code: 'Keep the code fixed, and pass the value to it as an argument. ',
  format: `Write printf '%s' first. `,
};

export interface Subject {
  source: string;
  shell: 'bash' | 'sh';
  prints: Print[];
  shapes: Shape[];
  isValue: (slot: number) => boolean;
}

/** Parses every shape of a script. Each value must have one quoting in all of them, and be run in none. */
export function checkScript({ source, shell, prints, shapes, isValue }: Subject): {
  script: Script;
  problems: ExprProblem[];
} {
  const places = new Map<number, Place>();
  const hazards = new Map<number, Hazard>();
  const heredocs = new Heredocs(isValue);
  let broken: ExprProblem | undefined;

  for (const shape of shapes) {
    const tree = parse(shape.text);
    const { error, ...layout } = layOut(tree, shape.text, shell);
    // A shell runs the lines before a fault of syntax, so those count too.
    for (const [slot, hazard] of findHazards(tree)) hazards.set(slot, hazard);
    if (error) {
      // Two blocks on one condition make shapes that cannot occur, so a fault counts only for a value that has no other.
      const at = shape.origin(error.pos);
      const message = `The shell cannot parse this script: ${error.message.replace(/\uFDD0\d+\uFDD1/g, '{{…}}')}.`;
      broken ??= {
        code: 'BAD_SCRIPT',
        message,
        span: [Math.min(at, source.length - 1), Math.min(at + 1, source.length)],
      };
      continue;
    }
    for (const heredoc of layout.quotedHeredocs) heredocs.add(heredoc, shape);
    for (const { slot, place } of layout.places) places.set(slot, agree(places.get(slot) ?? place, place));
  }

  const { template, slots: rewritten } = heredocs.rewrite(source);
  if (broken && prints.some(({ slot }) => isValue(slot) && !places.has(slot)))
    return { script: { template }, problems: [broken] };
  const problems: ExprProblem[] = [];
  const slots = prints.map((print): NonNullable<Script['slots']>[number] => {
    const place = places.get(print.slot) ?? 'comment';
    if (!isValue(print.slot)) return rewritten.has(print.slot) ? 'raw-literal' : 'raw';
    const refusal = describe(hazards.get(print.slot)) ?? (typeof place === 'object' && `${place.refusal}. `);
    if (refusal)
      problems.push({
        code: 'UNSAFE_SHELL',
        message: `This value ${refusal}${rawHint(print, source)}`,
        span: print.span,
      });
    return typeof place === 'object' ? 'comment' : place === 'literal' ? 'heredoc' : place;
  });
  return { script: problems.length ? { template } : { template, slots }, problems };
}

function agree(known: Place, found: Place): Place {
  if (known === found || typeof known === 'object') return known;
  return typeof found === 'object'
    ? found
    : {
        refusal:
          'is quoted in different ways, depending on an "if", "with" or "range". Open and close quotes in the same branch',
      };
}

function describe(hazard: Hazard | undefined): string | undefined {
  return (
    hazard &&
    `would be ${USES[hazard.use]}${hazard.through ? `, by way of $${hazard.through}` : ''}. ${HINTS[hazard.use] ?? ''}`
  );
}

function rawHint({ value }: Print, source: string): string {
  const written = source.slice(...value.span);
  const shown = written.length > 60 ? '...' : value.kind === 'call' ? `(${written})` : written;
  return `If you trust it as code, write {{ raw ${shown} }}.`;
}
