import type { HereDoc } from 'unbash';
import { escapeHeredoc } from '../../expr';
import { markersIn, type Shape } from './shapes';

interface Rewrite {
  holdsValue: boolean;
  slots: Set<number>;
  /** New text for single characters of the template, by offset. */
  edits: Map<number, string>;
}

/** A quoted heredoc expands no variable. One that holds a value loses its quotes, and its own text is escaped instead. */
export class Heredocs {
  private readonly byDelimiter = new Map<number, Rewrite>();

  constructor(private readonly isValue: (slot: number) => boolean) {}

  add({ delimiter, body }: HereDoc, shape: Shape): void {
    if (!delimiter) return;
    const key = shape.origin(delimiter.pos);
    const rewrite = this.byDelimiter.get(key) ?? { holdsValue: false, slots: new Set(), edits: new Map() };
    this.byDelimiter.set(key, rewrite);
    const text = shape.text.slice(body.pos, body.end);
    for (const { slot } of markersIn(text)) {
      rewrite.slots.add(slot);
      rewrite.holdsValue ||= this.isValue(slot);
    }
    for (const match of delimiter.text.matchAll(/['"\\$]/g))
      rewrite.edits.set(shape.origin(delimiter.pos + match.index), '');
    for (const match of text.matchAll(/[\\$`]/g))
      rewrite.edits.set(shape.origin(body.pos + match.index), escapeHeredoc(match[0]));
  }

  /** Gives the new template, and the slots whose heredoc was changed. */
  rewrite(source: string): { template: string; slots: Set<number> } {
    const needed = [...this.byDelimiter.values()].filter(({ holdsValue }) => holdsValue);
    const edits = new Map(needed.flatMap((rewrite) => [...rewrite.edits]));
    return {
      template: source.replace(/['"\\$`]/g, (character, offset: number) => edits.get(offset) ?? character),
      slots: new Set(needed.flatMap((rewrite) => [...rewrite.slots])),
    };
  }
}
