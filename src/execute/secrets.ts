const SHORTEST_SECRET = 8;

/**
 * Those of some values that are long enough to be credentials. For values that no blueprint marked as secret:
 * to mask a `1` or a placeholder key such as `test` would spoil every result that held one.
 */
export function likelySecrets(values: (string | undefined)[]): string[] {
  return values.filter((value): value is string => value !== undefined && value.length >= SHORTEST_SECRET);
}

/** The pieces of an address that an error may quote apart from the whole. */
export function partsOfAddress(address: string): string[] {
  if (!URL.canParse(address)) return [address];
  const { href, host, hostname, username, password, searchParams } = new URL(address);
  return [address, href, host, hostname, username, password, ...likelySecrets([...searchParams.values()])];
}
