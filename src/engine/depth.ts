/** `JSON.stringify` recurses, so a value from outside that nests deeply enough would throw wherever the state is stored. */
export const MAX_DEPTH = 500;

export function isTooDeep(value: unknown, room = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1));
}
