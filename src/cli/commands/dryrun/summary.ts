import type { GateKind, Plan, Step } from '../../../plan';
import { describeApprovers } from '../../../simulator/describe';
import { nameOf, placeOf, stepName, type DryGate, type DryRun } from '../../../simulator/dryrun/report';
import type { UndoCheck } from '../../../simulator/dryrun/undo-check';
import { count, lines, styled, table, type Text } from '../../text';
import { marked, nested, oneLine, showSteps, showUndoCall, showWork, span } from './steps';

const ASKS: Record<GateKind, string> = {
  approval: 'approval before it runs',
  review: 'review of its output',
  question: 'an answer, if the model asks',
  input: 'an answer, if its gate matches',
};

export function showDryRun(plan: Plan, report: DryRun): Text {
  const title = oneLine([report.blueprint, report.version].filter(Boolean).join(' '));
  const heading = [
    styled('bold', title),
    styled('dim', ': a dry run. Nothing runs, and '),
    marked('‹this›'),
    styled('dim', ' is a value not yet known.'),
  ];
  if (report.undo_check) return lines([heading, ...showCheck(report.undo_check), ...showEnding(plan, report, false)]);
  if (report.failed !== null) return lines([heading, ...showEnding(plan, report)]);
  const { rows, model_turns, temporal_actions } = report.worst_case;
  return lines([
    heading,
    ...showSteps(plan, report),
    ...section('People are asked', table(report.people.map(showGate))),
    ...showIrreversible(plan, report),
    ...section('At worst', [
      [
        count(rows, 'row'),
        model_turns > 0 && `, ${count(model_turns, 'model turn')}`,
        `, about ${count(temporal_actions, 'Temporal action')}`,
      ],
    ]),
    ...showEnding(plan, report),
  ]);
}

function section(title: Text, body: Text[]): Text[] {
  return body.length > 0 ? ['', styled('bold', title), ...nested(body)] : [];
}

function showGate(gate: DryGate): Text[] {
  const { approvers, min_approvals, prevent_self_approval, timeout_seconds, rows } = gate;
  const who = describeApprovers({
    approvers: approvers ?? undefined,
    minApprovals: min_approvals,
    preventSelfApproval: prevent_self_approval,
    timeoutSeconds: timeout_seconds ?? undefined,
  });
  return [nameOf(gate), `${ASKS[gate.kind]}${rows.length > 1 ? `, ${rows.length} times` : ''}`, `from ${oneLine(who)}`];
}

function stepsByName(plan: Plan): Map<string, Step> {
  return new Map(plan.nodes.flatMap((node) => node.body.map((step) => [nameOf(placeOf(node, step)), step] as const)));
}

function showIrreversible(plan: Plan, { irreversible }: DryRun): Text[] {
  const steps = stepsByName(plan);
  const rows = irreversible.map(nameOf).flatMap((name) => {
    const step = steps.get(name);
    return step ? [[name, showWork(step, false)]] : [];
  });
  return section('No undo: any effect of these stays if the saga fails', table(rows));
}

function showEnding(plan: Plan, report: DryRun, evenIfComplete = true): Text[] {
  const { error, gates, stuck, paused, status } = report;
  if (gates.length > 0) {
    const waits = gates.map(({ row, message }) => [row, marked(oneLine(message ?? 'approval'))]);
    return section(styled('yellow', 'The saga waits for a person'), table(waits));
  }
  if (!error) return evenIfComplete ? ['', styled('green', 'If each step ends as supposed, the saga completes.')] : [];
  const end = paused
    ? `It pauses with nothing undone. If it is cancelled, it ends ${status}.`
    : `The saga ends ${status}.`;
  return [
    ...(report.failed === null
      ? section(styled('red', `It fails with ${error.code}`), [marked(oneLine(error.message))])
      : showSupposedFailure(plan, report.failed)),
    ...showUndo(plan, report),
    ...section(
      styled('red', 'Stuck, until an operator acts'),
      table(stuck.map(({ row, cause }) => [row, oneLine(cause)])),
    ),
    '',
    stuck.length > 0 ? `The saga stays open as ${status}.` : end,
  ];
}

function showSupposedFailure(plan: Plan, row: string): Text[] {
  const step = stepsByName(plan).get(stepName(row));
  return section(`If ${row} fails`, [
    step?.toleratesExit ? 'It fails to launch: a non-zero exit would not fail it.' : 'It reports its own failure.',
    ...(step?.undo ? ['So it is not undone itself. After a time-out it would be.'] : []),
  ]);
}

function showUndo(plan: Plan, { rows, standing }: DryRun): Text[] {
  const steps = stepsByName(plan);
  const owed = rows.filter(({ undo, superseded }) => undo && !superseded).reverse();
  const width = String(owed.length).length;
  const order = owed.flatMap((row, index) => {
    const undo = steps.get(stepName(row.id))?.undo;
    const title = [
      `${String(index + 1).padStart(width)}. `,
      styled('bold', row.id),
      '  ',
      undo && showWork(undo, false),
    ];
    return [title, ...showUndoCall(row).map((line) => [' '.repeat(width + 2), line])];
  });
  const left = Map.groupBy(standing, stepName);
  return [
    ...section('Undo, in this order', order.length > 0 ? order : ['Nothing is undone.']),
    ...section('Ran, and has no undo', [...left.values()].map(span)),
  ];
}

function showCheck({ rows_checked, gaps, unchecked }: UndoCheck): Text[] {
  const found = gaps.flatMap(({ row, row_count, after, key, problem, blocks }) =>
    section(
      [row, row_count > 1 && ` and ${count(row_count - 1, 'more row')}`],
      [
        after === 'timed_out' ? 'If it times out, it is undone with no output:' : 'If a later row fails, it is undone:',
        ['  ', styled('red', oneLine(key)), '  ', marked(oneLine(problem))],
        blocks ? 'The undo cannot start, and the saga waits for an operator.' : 'The undo runs without that value.',
      ],
    ),
  );
  const advice = [
    'Name the effect before it is taken: pass the step { from: $.step.idempotency_key },',
    'and have its undo read that back from $.arguments. Or, if the undo copes with no output,',
    'say so: pass it $._compensation.has_forward_output, or write {{ with .Output }}.',
  ];
  const checked = `Checked the undo of ${count(rows_checked, 'row')}`;
  return [
    ...found,
    ...section('To mend a time-out', gaps.some(({ after }) => after === 'timed_out') ? advice : []),
    ...section(styled('yellow', 'Not checked, since they do not run with this input and these outcomes'), unchecked),
    '',
    gaps.length > 0
      ? styled('red', `${checked}: ${count(gaps.length, 'argument')} would be lacking.`)
      : styled('green', `${checked}: none would lack an argument.`),
  ];
}
