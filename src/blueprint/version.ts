/**
 * Orders versions from lowest to highest: numbers by value (1.9 before 1.10), a pre-release before its release
 * (2.0-rc.1 before 2.0), and no version before any. Only the same text compares as 0.
 */
export function compareVersions(a: string | null, b: string | null): number {
  if (a === null || b === null) return Number(a !== null) - Number(b !== null);
  const [left, right] = [partsOf(a), partsOf(b)];
  return (
    compareLists(left.release, right.release) ||
    Number(left.early.length === 0) - Number(right.early.length === 0) ||
    compareLists(left.early, right.early) ||
    compare(a, b)
  );
}

function partsOf(version: string): { release: string[]; early: string[] } {
  const text = version.replace(/^v(?=\d)/i, '').replace(/\+.*/s, '');
  // A dash before a digit, as in a date, does not start a pre-release.
  const dash = text.search(/-\D/);
  const words = (part: string): string[] => part.match(/\d+|[^\d.-]+/g) ?? [];
  if (dash === -1) return { release: words(text), early: [] };
  return { release: words(text.slice(0, dash)), early: words(text.slice(dash)) };
}

function compareLists(a: string[], b: string[]): number {
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    const [x, y] = [a[i] ?? '0', b[i] ?? '0'];
    const order = /^\d+$/.test(x + y) ? compare(BigInt(x), BigInt(y)) : compare(x, y);
    if (order !== 0) return order;
  }
  return 0;
}

function compare<T>(a: T, b: T): number {
  return Number(a > b) - Number(a < b);
}
