import type { Snapshot } from '../client';
import type { Row } from '../plan';
import type { ShowOptions } from './commands/show';
import type { Result } from './output';
import { rowsIn, rowsOf } from './rows';
import { count, lines, styled, type Text } from './text';
import { dotted, oneLine } from './views/format';
import { decisionText, rowText } from './views/row';
import { gateWithCommands, headline, operatorAdvice, origin } from './views/saga';
import type { Suggest } from './views/suggest';
import { leafOf, leavesText, treeText, type Leaf } from './views/tree';

const GATES_SHOWN = 5;
const RECORDS_SHOWN = 5;

export async function showSaga(snapshot: Snapshot, { all, json }: ShowOptions, suggest: Suggest): Promise<Result> {
  if (json) return { json: await snapshot.view(), text: '' };
  const { state, outline } = snapshot;
  const leaves = await Array.fromAsync(rowsOf(snapshot), leafOf);
  const current = all ? leaves : leaves.filter((leaf) => !leaf.superseded);
  const superseded = leaves.length - current.length;
  const gates = all ? state.gates : state.gates.slice(0, GATES_SHOWN);
  const latest = <T>(records: T[]): T[] => (all ? records : records.slice(-RECORDS_SHOWN));
  const refusals = latest(state.refused).map(({ signal, row, actor, cause }) => [
    '  ',
    dotted([oneLine(`${signal} ${row ?? ''} by ${actor ?? 'no one'}`), oneLine(cause, 200)]),
  ]);
  return {
    json: undefined,
    text: paragraphs([
      lines([headline(state), origin(state)]),
      lines([
        ...treeText(outline, state.loops, current, all ? 'rows' : 'folded'),
        superseded > 0 && styled('dim', `${count(superseded, 'superseded row')} left out; add --all to see every row.`),
      ]),
      titled('Recoveries', latest(state.recoveries).map(decisionText)),
      titled('Refused', refusals),
      ...gates.map((gate) => gateWithCommands(state.id, gate, suggest)),
      gates.length < state.gates.length &&
        `${count(state.gates.length - gates.length, 'more gate')}: ${suggest('gates')}`,
      operatorAdvice(state, suggest),
    ]),
  };
}

/** `part` names a row, an iteration or a loop. */
export async function showPart(
  snapshot: Snapshot,
  part: string,
  options: ShowOptions,
  suggest: Suggest,
): Promise<Result> {
  const { state, outline } = snapshot;
  const loop = outline.find((node) => node.loop && node.id === part);
  const rows: Row[] = [];
  const leaves: Leaf[] = [];
  for await (const row of rowsIn(snapshot, part)) {
    if (row.superseded && !options.all) continue;
    if (options.json || row.id === part) rows.push(row);
    else leaves.push(leafOf(row));
  }
  // This finds a row that was superseded and not run again, or else says which rows there are.
  if (rows.length + leaves.length === 0 && !loop) rows.push(await snapshot.row(part));

  const gate = state.gates.find(({ row }) => row === part);
  const decisions = (loop && state.loops[part]?.decisions) ?? [];
  const depth = options.all ? 'rows' : 'iterations';
  return {
    json: { id: state.id, gate: gate ?? null, rows },
    text: paragraphs([
      // The gate shows the same arguments.
      ...(options.json ? [] : rows).filter((row) => row.status !== 'AWAITING_HUMAN' || !gate).map(rowText),
      (loop ?? leaves.length > 0) && lines(loop ? treeText([loop], state.loops, leaves, depth) : leavesText(leaves)),
      titled('Decisions', decisions.map(decisionText)),
      gate && gateWithCommands(state.id, gate, suggest),
    ]),
  };
}

function titled(title: string, entries: Text[]): Text {
  return entries.length > 0 && lines([styled('bold', title), ...entries]);
}

function paragraphs(parts: Text[]): Text {
  return parts.filter(Boolean).map((part, index) => (index === 0 ? part : ['\n\n', part]));
}
