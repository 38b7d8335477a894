/** Much that reads a value recurses, so one from outside that nests deeply enough would overflow the stack. */
export const MAX_DEPTH = 500;

export function isTooDeep(value: unknown, room = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (room === 0) return true;
  for (const inner of Array.isArray(value) ? value : Object.values(value)) if (isTooDeep(inner, room - 1)) return true;
  return false;
}
