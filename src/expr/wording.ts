import { clip } from '../plan';

export function quote(name: string | number): string {
  return `"${clip(String(name), 80)}"`;
}

/** `"a", "b" or "c"`, cut short when there are many. */
export function listOf(names: readonly string[], conjunction: 'and' | 'or', most = 12): string {
  const shown = names.slice(0, most).map(quote);
  const last = names.length > most ? `${names.length - most} more` : (shown.pop() ?? '');
  return shown.length > 0 ? `${shown.join(', ')} ${conjunction} ${last}` : last;
}

/** The choice that a slip of the fingers would explain, if there is one. */
export function nearest(name: string, choices: Iterable<string>): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  if (name.length > 64) return undefined;
  const given = plain(name);
  let best: string | undefined;
  let least = given.length < 3 ? 1 : given.length < 6 ? 2 : 3;
  for (const choice of choices) {
    if (Math.abs(choice.length - name.length) > 4) continue;
    const distance = editDistance(given, plain(choice));
    if (distance < least) [best, least] = [choice, distance];
  }
  return best;
}

/** The nearest choice as a question, or else all of them after `lead`. It starts with a space. */
export function suggest(name: string, choices: Iterable<string>, lead: string, most?: number): string {
  const all = [...choices];
  const near = nearest(name, all);
  if (near !== undefined) return ` Did you mean ${quote(near)}?`;
  return all.length > 0 ? ` ${lead} ${listOf(all, 'and', most)}.` : '';
}

/** Swapping two neighbours counts as one edit. */
function editDistance(a: string, b: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  const cell = (row: number[], j: number): number => row[j] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? cell(twoBack, j - 2) + 1 : Infinity;
      const replaced = cell(previous, j - 1) + Number(a[i - 1] !== b[j - 1]);
      row.push(Math.min(cell(previous, j) + 1, cell(row, j - 1) + 1, replaced, swapped));
    }
    [twoBack, previous] = [previous, row];
  }
  return cell(previous, b.length);
}
