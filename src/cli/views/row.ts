import { stripVTControlCharacters } from 'node:util';
import { isObject, type ActView, type Decision, type Json, type Row } from '../../plan';
import { count, lines, styled, type Text } from '../text';
import { cost, dotted, elapsed, mark, oneLine, section, statusText } from './format';

const UNDO_WORDS = {
  PENDING: '',
  RUNNING: 'undoing',
  COMPLETED: 'undone',
  FAILED: 'undo failed',
  SKIPPED: 'undo skipped',
};

/** A script's result, as opposed to a handler's. */
function isShell(output: Json): output is { exitCode: number; stdout: string; stderr: string } {
  return isObject(output) && 'exitCode' in output && typeof output.stdout === 'string' && 'stderr' in output;
}

/** What came of an act, in a few words. */
export function gist({ error, output }: ActView): Text {
  if (error) return styled('red', oneLine(stripVTControlCharacters(error.message)));
  if (isShell(output)) {
    const last = oneLine(stripVTControlCharacters(output.stdout.slice(-1000)).trimEnd().split('\n').at(-1) ?? '', 60);
    return dotted([output.exitCode !== 0 && styled('yellow', `exit ${output.exitCode}`), last && styled('dim', last)]);
  }
  const json = JSON.stringify(output);
  return json !== 'null' && json !== '{}' && styled('dim', oneLine(json, 60));
}

export function attempts({ attempts: made }: ActView): string {
  return made > 1 ? count(made, 'attempt') : '';
}

/** All that follows a row's time and cost on its line. */
export function remarks(row: Row): Text {
  const { undo } = row;
  const undoWords = undo && UNDO_WORDS[undo.status];
  return dotted([
    row.superseded && 'superseded',
    row.status === 'SKIPPED' && styled('dim', 'skipped'),
    undoWords ? styled(undo.status === 'FAILED' ? 'red' : 'magenta', undoWords) : '',
    attempts(row),
    gist(row),
  ]);
}

export function decisionText({ kind, actor, at, edited, reason, text, row }: Decision): Text {
  const what = [kind.replace('_', '-'), row, edited && 'with an edit'].filter(Boolean).join(' ');
  return ['  ', dotted([`${what} by ${oneLine(actor)}`, at, oneLine(text ?? '', 200), oneLine(reason ?? '', 200)])];
}

function actText(act: ActView): Text[] {
  const { output, error } = act;
  return [
    section('Arguments', act.resolved_arguments),
    section('Script', act.script),
    section('Prompt', act.prompt),
    ...act.tool_calls.map((call) =>
      section(
        `Tool ${oneLine(call.name)}${call.failed ? ', failed' : ''}`,
        `${JSON.stringify(call.arguments)}\n${call.result}`,
      ),
    ),
    ...(isShell(output)
      ? [`  Exit code ${output.exitCode}`, section('Stdout', output.stdout), section('Stderr', output.stderr)]
      : [section('Output', output)]),
    section(error?.code ?? '', error?.message ?? null),
  ];
}

/** Everything that is known of one row. */
export function rowText(row: Row): Text {
  const { undo } = row;
  const figures = (act: ActView): Text[] => [act.started_at ?? '', elapsed(act), attempts(act), cost(act.usage)];
  return lines([
    dotted([
      [mark(row.status), ' ', styled('bold', row.id), ' ', statusText(row.status)],
      row.superseded && 'superseded',
      `forward_seq ${row.forward_seq}`,
      ...figures(row),
    ]),
    ...actText(row),
    row.decisions.length > 0 && lines([styled('bold', '  Decisions'), ...row.decisions.map(decisionText)]),
    ...(undo
      ? ['', dotted([[mark('COMPENSATED'), ' Its undo ', statusText(undo.status)], ...figures(undo)]), ...actText(undo)]
      : []),
  ]);
}
