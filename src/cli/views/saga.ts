import type { Gate, SagaState } from '../../plan';
import { count, lines, styled, type Text } from '../text';
import { ago, cost, dotted, elapsed, errorText, mark, oneLine, quoted, statusText } from './format';
import { gateCommands, gateText } from './gate';
import type { Suggest } from './suggest';

export function headline(state: SagaState): Text {
  return lines([
    dotted([
      [mark(state.status), ' ', styled('bold', oneLine(state.id, 200)), ' ', statusText(state.status)],
      elapsed(state),
      cost(state.usage),
    ]),
    (state.error && (state.error.message.includes('\n') ? longError(state.error) : ['  ', errorText(state.error)])) ||
      false,
  ]);
}

function longError({ code, message }: NonNullable<SagaState['error']>): Text {
  return lines([styled('red', `  ${code}`), quoted(message)]);
}

export function origin({ blueprint, version, started_at, started_by }: SagaState): Text {
  const by = started_by === null ? '' : ` by ${oneLine(started_by)}`;
  return styled('dim', `  ${blueprint}${version === null ? '' : ` ${version}`}, started ${ago(started_at)}${by}`);
}

export function commands(suggested: string[]): Text {
  return lines(suggested.map((line) => styled('cyan', `  ${line}`)));
}

export function gateWithCommands(saga: string, gate: Gate, suggest: Suggest): Text {
  return lines([gateText(gate), commands(gateCommands(saga, gate, suggest))]);
}

/** What an operator can do about a saga that waits for one. */
export function operatorAdvice(state: SagaState, suggest: Suggest): Text {
  const { id, status, stuck } = state;
  if (status === 'PAUSED') {
    return lines([
      'It is paused, and nothing is undone. Go on from where it failed, or undo it all:',
      commands([suggest('resume', id), suggest('cancel', id)]),
    ]);
  }
  if (status !== 'COMPENSATION_FAILED') return undefined;
  return lines([
    ...stuck.map(({ row, cause }) =>
      lines([
        [mark(status), ' The undo of ', styled('bold', row), ' is stuck:'],
        quoted(cause),
        commands([suggest('retry', id, row), suggest('skip-undo', id, row, '--reason', 'WHY')]),
      ]),
    ),
    `${count(state.remaining_undo_count, 'row')} left to undo: ${sample(state.remaining_undo, state.remaining_undo_count)}`,
  ]);
}

/** The first few of a list of `total`. */
export function sample(ids: string[], total: number): string {
  const shown = ids.slice(0, 20);
  return `${shown.join(', ')}${total > shown.length ? `, and ${total - shown.length} more` : ''}`;
}
