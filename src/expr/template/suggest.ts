export function suggest(name: string, known: string[]): string {
  const letters = (word: string): string => [...new Set(word.toLowerCase().replace(/s$/, ''))].sort().join('');
  const match = known.find((word) => letters(word) === letters(name));
  return match ? ` Did you mean "${match}"?` : '';
}
