import { itemAt, type ActView, type Json, type Plan, type PlanNode, type Step, type Work } from '../../../plan';
import {
  describeAction,
  describeApprovers,
  describeCondition,
  describeLoop,
  describeOutputGate,
} from '../../../simulator/describe';
import {
  nameOf,
  placeOf,
  rowsByStep,
  type DryLoop,
  type DryRow,
  type DryRun,
  type Place,
  type Setting,
} from '../../../simulator/dryrun/report';
import { count, styled, type Text } from '../../text';

const KEY_WIDTH = 9;
const PLACEHOLDER = /(‹[^‹›]*›)/;

export function nested(lines: Text[]): Text[] {
  return lines.map((line) => line && ['  ', line]);
}

export function marked(text: string): Text {
  return text.split(PLACEHOLDER).map((part, index) => (index % 2 ? styled('cyan', part) : part));
}

/** A dim key, and its lines beside it. */
function field(key: string, ...values: Text[]): Text[] {
  return values.map((value, index) => [styled('dim', (index === 0 ? key : '').padEnd(KEY_WIDTH)), value]);
}

/** The bar keeps a script's or a prompt's own lines from passing for ours. */
function block(key: string, text: string | null): Text[] {
  if (text === null) return [];
  const lines = text.trimEnd().split('\n');
  return field(key, ...lines.map((line) => [styled('dim', '│'), line && ' ', marked(line)]));
}

function pairs(key: string, values: Record<string, Json> | null): Text[] {
  const show = (value: Json): string => JSON.stringify(value).replace(/"(‹[^‹›]*›)"/g, '$1');
  return field(
    key,
    ...Object.entries(values ?? {}).map(([name, value]) => marked(`${oneLine(name)} = ${show(value)}`)),
  );
}

export function oneLine(text: string): string {
  return text.trim().replace(/\s*\n\s*/g, ' ');
}

/** What a step or an undo is given, with every expression evaluated. */
function showCall({ resolved_arguments, env, workdir, script, prompt }: ActView & Setting): Text[] {
  return [
    ...pairs('with', resolved_arguments),
    ...pairs('env', env),
    ...(workdir === null ? [] : field('workdir', marked(oneLine(workdir)))),
    ...block('run', script),
    ...block('prompt', prompt),
  ];
}

export function showWork({ action, attempts, taskQueue }: Work, withAttempts = true): string {
  const tools = action.kind === 'reason' && action.agent.tools.length > 0 && `with ${action.agent.tools.join(', ')}`;
  const notes = [taskQueue && `on ${taskQueue}`, withAttempts && attempts > 1 && `up to ${attempts} attempts`];
  return oneLine([[describeAction(action), tools].filter(Boolean).join(' '), ...notes.filter(Boolean)].join(', '));
}

/** `a`, `a, b, c` or `a … z`. */
export function span(ids: string[]): string {
  return ids.length > 3 ? `${ids[0] ?? ''} … ${ids.at(-1) ?? ''}` : ids.join(', ');
}

/** Every step in file order, each as its first row that ran would see it. */
export function showSteps(plan: Plan, report: DryRun): Text[] {
  const rowsOf = rowsByStep(report.rows);
  const loops = new Map(report.loops.map((loop) => [loop.id, loop]));
  const supposed = new Set(report.suppositions.map((each) => `${each.kind} ${each.step === null} ${nameOf(each)}`));
  const condition = (kind: 'when' | 'policy', place: Place, text: string): Text[] =>
    field(kind, [
      text,
      supposed.has(`${kind} ${place.step === null} ${nameOf(place)}`) && styled('yellow', '  (supposed to hold)'),
    ]);
  const outputGates = (gates: Step['gates'] = []): Text[] =>
    field(
      'gates',
      ...gates.map((gate) => describeOutputGate(plan, gate)).map(({ when, then }) => `if ${when}, ${then}`),
    );

  function showStep(node: PlanNode, step: Step, first: Text[] = []): Text[] {
    const place = placeOf(node, step);
    const rows = rowsOf.get(nameOf(place)) ?? [];
    const row = rows.find(({ resolved_arguments }) => resolved_arguments);
    const { when, policy, approval, review, undo } = step;
    const details = [
      ...first,
      ...(when ? condition('when', place, describeCondition(when)) : []),
      ...(approval ? field('approval', styled('magenta', oneLine(describeApprovers(approval)))) : []),
      ...(row ? showCall(row) : []),
      ...(policy === undefined ? [] : condition('policy', place, describeCondition({ cel: policy }))),
      ...(review ? field('review', styled('magenta', oneLine(describeApprovers(review)))) : []),
      ...outputGates(step.gates),
      ...(undo ? field('undo', showWork(undo, false), ...showUndoCall(row)) : []),
      ...showFates(rows, node.loop !== undefined),
    ];
    const idle = !row && !rows.some(({ error }) => error) && styled('yellow', '  does not run');
    return [[styled('bold', row?.id ?? step.id), '  ', showWork(step), idle], ...nested(details)];
  }

  function showNode(node: PlanNode): Text[] {
    const { id, loop, body, needs = [] } = node;
    const after = needs.length > 0 ? field('needs', needs.map((need) => itemAt(plan.nodes, need).id).join(', ')) : [];
    const walked = loops.get(id);
    if (!loop || !walked) return ['', ...body.flatMap((step) => showStep(node, step, after))];
    const details = [
      ...after,
      ...(loop.when ? condition('when', placeOf(node), describeCondition(loop.when)) : []),
      ...(loop.approval ? field('approval', styled('magenta', oneLine(describeApprovers(loop.approval)))) : []),
      ...field('rows', showRows(walked)),
      ...outputGates(loop.gates),
      ...body.flatMap((step) => ['', ...showStep(node, step)]),
    ];
    return ['', [styled('bold', id), '  ', describeLoop(loop)], ...nested(details)];
  }

  return plan.nodes.flatMap(showNode);
}

export function showUndoCall(row: DryRow | undefined): Text[] {
  if (!row?.undo) return [];
  const { resolved_arguments, error } = row.undo;
  return resolved_arguments
    ? showCall(row.undo)
    : [styled('red', `cannot be resolved: ${oneLine(error?.message ?? '')}`)];
}

function showRows({ mode, status, rows, iterations, supposed, max_iterations }: DryLoop): Text {
  if (status === 'skipped' || status === 'pending') {
    return styled('yellow', status === 'skipped' ? 'none: the loop is skipped' : 'none: the loop is not reached');
  }
  if (rows.length === 0) return status === 'exited' ? 'none: the list is empty' : 'none';
  const listed = `${span(rows)}${rows.length > 3 ? ` (${rows.length})` : ''}`;
  if (!supposed) return listed;
  const note =
    mode === 'foreach'
      ? `the list's length is not yet known: supposed ${iterations}, of at most ${max_iterations}`
      : `supposed to take ${count(iterations, 'iteration')}`;
  return [listed, styled('yellow', `  (${note})`)];
}

/** The rows of a step that did not simply complete. */
function showFates(rows: DryRow[], looped: boolean): Text[] {
  const skipped = rows.filter(({ status, superseded }) => status === 'SKIPPED' && !superseded).map(({ id }) => id);
  const failures = rows.flatMap(({ id, error }) =>
    error ? `${looped ? `${id}: ` : ''}${oneLine(error.message)}` : [],
  );
  return [
    ...(skipped.length > 0 && skipped.length < rows.length ? field('skipped', span(skipped)) : []),
    ...field('fails', ...failures.map((text) => styled('red', text))),
  ];
}
