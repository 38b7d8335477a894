import { describeCheck, type Scope } from '../expr';
import { messageOf, sagaError, type Condition, type ErrorCode, type Loop } from '../plan';
import { openGate } from './gates';
import { abandonLane, isComplete, startLane } from './lanes';
import { gateMessage, jump, matchingGate } from './output';
import { dropReadBy, gateRead, resultOf } from './results';
import { halt, nodeAt, progressAt, setTimer, type Saga } from './saga';
import { listOf, loopScope } from './scope';
import { readWhen } from './step';

export function finishNode(saga: Saga, node: number, status: 'done' | 'skipped'): void {
  progressAt(saga, node).status = status;
  dropReadBy(saga, node);
  saga.state.agenda.push([]);
}

export function failLoop(saga: Saga, node: number, code: ErrorCode, message: string): void {
  halt(saga, sagaError(code, `${nodeAt(saga, node).id}: ${message}`));
}

export function enterLoop(saga: Saga, node: number, loop: Loop): void {
  const progress = progressAt(saga, node);
  // A loop that a recovery enters again has had its `when` read.
  const begun = progress.revived !== undefined || progress.marks.some((lane) => lane !== '');
  const when = begun ? undefined : loop.when;
  const wanted = node >= saga.state.skipTo && (!when || readWhen(saga, when, loopScope(saga, node, -1)));
  if (wanted === false) {
    if (progress.lanes[0]) abandonLane(saga, node, 0);
    progress.marks = [];
    return finishNode(saga, node, 'skipped');
  }
  if (wanted !== true) return failLoop(saga, node, wanted.code, wanted.message);

  if (loop.mode === 'foreach') {
    const list = listOf(saga, node, loop);
    if (!Array.isArray(list)) {
      const found =
        list === undefined ? 'nothing is there' : `it is ${list === null ? 'null' : `of type ${typeof list}`}`;
      const path = 'path' in loop.items ? loop.items.path : '';
      return failLoop(saga, node, 'EVALUATION_FAILED', `foreach needs a list at ${path}, and ${found}`);
    }
    if (list.length > loop.maxIterations) {
      const message = `the list has ${list.length} items, and the loop allows ${loop.maxIterations}`;
      return failLoop(saga, node, 'LOOP_LIMIT_EXCEEDED', message);
    }
    progress.window = { total: list.length, next: 0, open: 0 };
  }
  if (loop.approval && !progress.approved) openGate(saga, { kind: 'approval', row: nodeAt(saga, node).id, node });
  else saga.state.agenda.push([node]);
}

/** Starts what the loop can start, or ends it. */
export function driveLoop(saga: Saga, node: number, loop: Loop): void {
  const progress = progressAt(saga, node);
  if (progress.status !== 'running') return;
  if (loop.mode === 'foreach') driveForeach(saga, node, loop);
  else drivePasses(saga, node, loop);
}

function driveForeach(saga: Saga, node: number, loop: Loop & { mode: 'foreach' }): void {
  const { window } = progressAt(saga, node);
  if (!window) return;
  for (; window.next < window.total && window.open < loop.parallel; window.next++) {
    if (isComplete(saga, node, window.next)) continue;
    if (window.next > 0 && rests(saga, node, loop)) return;
    window.open += 1;
    startLane(saga, node, window.next);
  }
  if (window.open === 0) exitLoop(saga, node, loop);
}

function drivePasses(saga: Saga, node: number, loop: Loop & { mode: 'until' | 'while' }): void {
  const progress = progressAt(saga, node);
  const last = Math.max(0, progress.marks.length - 1);
  if (!isComplete(saga, node, last)) return startLane(saga, node, last);

  const scope = loopScope(saga, node, last);
  const passes = last + 1;
  let settled: boolean;
  try {
    settled = saga.evaluator.test(loop.condition, scope, loop.mode) === (loop.mode === 'until');
  } catch (thrown) {
    return failLoop(saga, node, 'UNTIL_EVALUATION_FAILED', `${loop.mode}: ${messageOf(thrown)}`);
  }
  if (settled) return exitLoop(saga, node, loop);
  if (passes < loop.maxIterations) return rests(saga, node, loop) ? undefined : startLane(saga, node, passes);
  progress.status = 'exhausted';
  const verdict = loop.mode === 'until' ? 'until condition not met' : 'while condition still holds';
  const after = `after ${passes} iteration${passes === 1 ? '' : 's'}`;
  failLoop(saga, node, 'LOOP_EXHAUSTED', `${verdict} ${after} — last check: ${lastCheck(loop.condition, scope)}`);
}

/** A dry run's evaluator may have supposed a condition that cannot be evaluated. */
function lastCheck(condition: Condition, scope: Scope): string {
  try {
    return describeCheck(condition, scope);
  } catch (thrown) {
    return messageOf(thrown);
  }
}

/** Whether the loop must first wait out its interval. */
function rests(saga: Saga, node: number, { intervalSeconds }: Loop): boolean {
  const progress = progressAt(saga, node);
  if (!intervalSeconds) return false;
  if (progress.rested) return (progress.rested = false);
  setTimer(saga, { kind: 'interval', node, at: saga.now + intervalSeconds * 1000 });
  return true;
}

function exitLoop(saga: Saga, node: number, loop: Loop): void {
  const read = gateRead(saga.plan, node);
  const result = read && resultOf(saga, read, node, -1);
  const gate = result && matchingGate(loop.gates, result.output);
  if (gate?.action === 'skip_to') jump(saga, node, gate.node);
  if (!gate || gate.action === 'skip_to') return finishNode(saga, node, 'done');
  const scope = loopScope(saga, node, progressAt(saga, node).marks.length - 1);
  scope.steps[nodeAt(saga, node).id] = result;
  failLoop(saga, node, 'GATE_FAILED', gateMessage(gate, { ...scope, output: result.output }));
}
