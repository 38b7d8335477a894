import type { Snapshot } from '../../client';
import { isClosed, rowId, type Outline, type SagaState } from '../../plan';
import { note, type Result } from '../output';
import type { Session } from '../temporal';
import { count, lines, render, styled, type Text } from '../text';
import { cost, dotted, elapsed, mark } from '../views/format';
import { WAITS_FOR } from '../views/gate';
import { attempts, gist } from '../views/row';
import { headline, operatorAdvice } from '../views/saga';
import { Desk } from './desk';
import type { Person } from './interview';
import { Progress, type Happening } from './progress';
import { Screen } from './screen';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const UNDO = 'undo ';

export interface Following {
  signal?: AbortSignal;
  /** Who is asked at gates. */
  person?: Person;
  /** How many rows from before now are shown. By default, all. */
  backlog?: number;
}

/** Shows a saga's progress on stderr. Gives its last snapshot, or nothing if `signal` aborts first. */
export async function follow(session: Session, id: string, following: Following): Promise<Snapshot | undefined> {
  const { signal, person, backlog = Infinity } = following;
  const screen = new Screen();
  const desk = new Desk(session, id, screen, person);
  let progress: Progress | undefined;
  let advised = '';
  try {
    for await (const snapshot of session.sagas.watch(id, { signal })) {
      const { state } = snapshot;
      const first = Math.max(0, state.row_count - backlog);
      if (!progress && first > 0) note(styled('dim', `… ${count(first, 'earlier row')}`));
      progress ??= new Progress(first);
      const { ended, running } = await progress.advance(snapshot);
      const width = nameWidth(snapshot.outline);
      if (ended.length > 0) note(lines(ended.map((each) => endedLine(each, width))));
      if (isClosed(state.status)) return snapshot;

      screen.show((frame) => [...running.map((each) => runningLine(each, width, frame)), ...waitingLines(state)]);
      desk.update(state.gates);
      const advice = operatorAdvice(state, session.suggest);
      if (advice && render(advice) !== advised) note(lines(['', headline(state), advice]));
      advised = render(advice);
    }
  } finally {
    await desk.close();
    screen.close();
  }
  return undefined;
}

/** Every row is read only for `--json`. */
export async function outcome(snapshot: Snapshot, json: boolean | undefined, advice?: Text): Promise<Result> {
  return {
    json: json && (await snapshot.view()),
    text: lines([headline(snapshot.state), advice]),
    exitCode: snapshot.state.status === 'COMPLETED' ? 0 : 1,
  };
}

/** Lines are printed one by one, so the columns are fixed beforehand. */
function nameWidth(outline: Outline): number {
  const widths = outline.flatMap((node) =>
    node.body.map((step) => rowId(node, 0, step).length + (step.undo ? UNDO.length : 0)),
  );
  return Math.min(40, widths.reduce((a, b) => Math.max(a, b)) + 1);
}

function line(symbol: Text, { row, undo, act }: Happening, width: number, notes: Text[]): Text {
  const name = `${undo ? UNDO : ''}${row.id}`;
  return ['  ', symbol, ' ', name.padEnd(width), styled('dim', elapsed(act).padStart(6)), '  ', dotted(notes)];
}

function endedLine(happening: Happening, width: number): Text {
  const { row, undo, act } = happening;
  const skipped = (undo ? row.undo?.status : row.status) === 'SKIPPED';
  const done = undo ? 'COMPENSATED' : 'COMPLETED';
  const symbol = mark(skipped ? 'SKIPPED' : act.error ? 'FAILED' : done);
  return line(
    symbol,
    happening,
    width,
    skipped
      ? [styled('dim', 'skipped')]
      : [row.superseded && !undo && 'superseded', attempts(act), cost(act.usage), gist(act)],
  );
}

function runningLine(happening: Happening, width: number, frame: number): Text {
  const { act, undo } = happening;
  const symbol = styled(undo ? 'magenta' : 'cyan', SPINNER.charAt(frame % SPINNER.length));
  return line(symbol, happening, width, [attempts(act), cost(act.usage)]);
}

function waitingLines({ gates, status }: SagaState): Text[] {
  if (status === 'PAUSED' || status === 'COMPENSATION_FAILED') {
    return [styled('dim', 'Waiting for one of these, from another terminal.')];
  }
  return gates.map(({ row, kind }) => ['  ', mark('AWAITING_HUMAN'), ` ${row} waits for ${WAITS_FOR[kind]}`]);
}
