import { selectPath } from '../../expr/jsonpath/select';
import type { Agent, Entry, Json, JsonObject } from '../../plan';

/** The buckets that one result fills. Its entry keeps these, and not the whole result that they were read from. */
export function readFacts({ facts = [] }: Agent, tool: string, data: Json): JsonObject | undefined {
  const buckets = facts
    .filter((each) => each.tool === tool)
    .map(({ into, fields }): [string, JsonObject] => [
      into,
      Object.fromEntries(Object.entries(fields).map(([name, path]) => [name, selectPath(path, data)])),
    ]);
  return buckets.length > 0 ? Object.fromEntries(buckets) : undefined;
}

export function gatherFacts({ facts }: Agent, entries: Entry[]): JsonObject | undefined {
  if (!facts) return undefined;
  return Object.fromEntries(
    entries.flatMap((entry) =>
      entry.role === 'tool' && !entry.failed ? Object.entries((entry.data ?? {}) as JsonObject) : [],
    ),
  );
}
