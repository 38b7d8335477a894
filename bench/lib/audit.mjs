// Judges a saga by the effects that were logged outside the engine.

export const FAULTS = ['lost', 'repeated under a new key', 'left standing', 'undone out of order'];

/** Gives `[fault, row]` for each that it finds. `expected` effects stand if the saga completed. */
export function audit({ status, rows }, effects, expected) {
  const faults = [];
  const standing = new Map();
  const landed = new Set();
  for (const { kind, row, key, seq } of effects) {
    if (kind === 'act') {
      if ([...standing.values()].some((other) => other.row === row && other.seq !== seq)) faults.push([FAULTS[1], row]);
      standing.set(key, { row, seq });
      landed.add(seq);
    } else if (standing.delete(key) && [...standing.values()].some((other) => other.seq > seq)) {
      faults.push([FAULTS[3], row]);
    }
  }
  for (const { id, undo, output, status: ended, forward_seq } of rows) {
    const finished = undo && output !== null && ended !== 'FAILED' && output.ok !== false;
    if (finished && !landed.has(forward_seq)) faults.push([FAULTS[0], id]);
  }
  if (status !== 'COMPLETED') for (const { row } of standing.values()) faults.push([FAULTS[2], row]);
  else if (standing.size !== expected)
    faults.push([FAULTS[standing.size < expected ? 0 : 2], `${standing.size} of ${expected}`]);
  return faults;
}
