import { forEachChild, type HereDoc, type ParseError, type ParsedScript, type SyntaxNode } from 'unbash';
import type { Quoting } from '../../plan';
import { markersIn } from './shapes';

/** `literal` is the body of a quoted heredoc. A refusal completes the sentence "This value ...". */
export type Place = Quoting | 'literal' | { refusal: string };

export interface Layout {
  places: { slot: number; place: Place }[];
  quotedHeredocs: HereDoc[];
  error?: ParseError;
}

const NOT_A_WORD = { refusal: 'stands where the shell needs a name or an operator' };

/** Finds the quoting around each marker. Each node labels the markers in it, and its children then know better. */
export function layOut(script: ParsedScript, text: string, shell: 'bash' | 'sh'): Layout {
  const labels = new Map<number, { slot: number; place: Place | undefined }>();
  const layout: Layout = { places: [], quotedHeredocs: [] };

  function label({ pos, end }: SyntaxNode, place: Place | undefined): void {
    for (const { slot, offset } of markersIn(text.slice(pos, end))) labels.set(pos + offset, { slot, place });
  }

  function visit(node: SyntaxNode, outer: Place, inBackticks: boolean): void {
    let inner = outer;
    switch (node.type) {
      case 'Script':
        layout.error ??= node.errors?.[0];
        label(node, undefined);
        inner = 'bare';
        break;
      case 'Word':
      case 'HereDocBody':
        label(node, outer);
        break;
      case 'DoubleQuoted':
      case 'LocaleString':
        label(node, (inner = 'double'));
        break;
      case 'ArithmeticWord':
        label(node, 'double');
        break;
      case 'SingleQuoted':
        return label(node, 'single');
      case 'AnsiCQuoted':
        // Where sh is dash, the quotes would end somewhere else, and all that follows would be misread.
        if (shell === 'sh' && node.text.includes("\\'"))
          layout.error ??= { message: "$'...' needs bash", pos: node.pos };
        return label(node, shell === 'sh' ? { refusal: "is inside $'...', which not every sh has" } : 'ansi');
      case 'ParameterExpansion':
        label(node, NOT_A_WORD);
        inner = 'operand';
        break;
      case 'Transform':
      case 'HereDocDelimiter':
      case 'FileDescriptorVariable':
        return label(node, NOT_A_WORD);
      case 'BraceExpansion':
        if (/^\{[^,]*\.\.[^,]*$/.test(node.text))
          return label(node, { refusal: 'is a bound of {A..B}, which the shell reads before any value' });
        break;
      case 'CommandExpansion':
        if (!node.text.startsWith('`')) break;
        if (/\\|\$\uFDD0/.test(node.text))
          return label(node, { refusal: 'is inside backticks that need escaping, where $(...) would be safe' });
        inBackticks = true;
        break;
      case 'HereDoc':
        inner = 'heredoc';
        if (!node.delimiter?.quoted) break;
        layout.quotedHeredocs.push(node);
        if (inBackticks) inner = { refusal: 'is in a quoted heredoc inside backticks, where $(...) would be safe' };
        else
          inner = /^\w[\w.-]*$/.test(node.delimiter.value)
            ? 'literal'
            : { refusal: 'is in a quoted heredoc whose delimiter is not a plain word, such as EOF' };
        break;
      default:
    }
    forEachChild(node, (child) => visit(child, inner, inBackticks));
  }

  label({ ...script, pos: 0, end: text.length }, undefined);
  visit(script, 'bare', false);
  for (const [offset, { slot, place }] of labels) {
    // The tree has no comments: they are what lies between its words.
    const commented = (): boolean => text.lastIndexOf('#', offset) > text.lastIndexOf('\n', offset);
    layout.places.push({ slot, place: place ?? (commented() ? 'comment' : NOT_A_WORD) });
  }
  return layout;
}
