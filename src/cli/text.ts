import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'magenta';

/** What commands print. Styles travel beside the strings, so that every string can be disarmed on its way out. */
export type Text = string | undefined | false | { style: Style; text: Text } | Text[];

/** Control characters but for tab and newline, and the marks that reorder text on the screen. */
const UNSAFE = /[^\P{Cc}\t\n]|\p{Bidi_Control}/gu;

export function styled(style: Style, text: Text): Text {
  return { style, text };
}

export function render(text: Text, colour = false): string {
  if (!text) return '';
  if (typeof text === 'string') return disarm(text);
  if (Array.isArray(text)) return text.map((part) => render(part, colour)).join('');
  const inner = render(text.text, colour);
  return colour ? styleText(text.style, inner, { validateStream: false }) : inner;
}

/** Spells out what a terminal would obey. The spelling is JSON's, so JSON text keeps its meaning. */
export function disarm(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Each part on its own line. `undefined` and `false` are left out, and '' is a blank line. */
export function lines(parts: Text[]): Text {
  return parts
    .filter((part) => part !== undefined && part !== false)
    .map((part, index) => (index === 0 ? part : ['\n', part]));
}

/** Lines whose cells are aligned in columns. */
export function table(rows: Text[][]): Text[] {
  const widths: number[] = [];
  const measured = rows.map((row) =>
    row.map((cell, column) => {
      const width = render(cell).length;
      widths[column] = Math.max(widths[column] ?? 0, width);
      return { cell, width };
    }),
  );
  return measured.map((row) => {
    const last = row.findLastIndex(({ width }) => width > 0);
    return row.slice(0, last + 1).map(({ cell, width }, column) => {
      const room = widths[column] ?? 0;
      return column === last || room === 0 ? cell : [cell, ' '.repeat(room - width + 2)];
    });
  });
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
