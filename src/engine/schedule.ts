import { MiB } from '../plan';
import { isComplete, openLane, startLane, takeRow } from './lanes';
import { driveLoop, enterLoop, finishNode } from './loops';
import { dropUnreadOfIteration } from './results';
import { isFinished, nodeAt, progressAt, setTimer, type Saga } from './saga';
import { beginRow } from './step';

/** Open rows cannot be sealed. Past this weight no more begin, so that the state always fits a fresh history. */
const OPEN_BYTES = 4 * MiB;
/** Skipped rows wait for nothing, so a long run of them is broken up before it can time out a workflow task. */
const BREATH = 2500;

/** Works through the agenda until all that is left waits for something. */
export function schedule(saga: Saga): void {
  const { state } = saga;
  for (let done = 0; state.phase === 'running' && state.agenda.length > 0; done++) {
    if (state.bytes.open > OPEN_BYTES && (state.busy > 0 || state.gates.length > 0)) return;
    if (done === BREATH) return setTimer(saga, { kind: 'breath', at: saga.now + 1 });
    const [node, index] = state.agenda.shift() ?? [];
    if (node === undefined) enterNodes(saga);
    else if (index === undefined) driveNode(saga, node);
    else driveLane(saga, node, index);
  }
}

function enterNodes(saga: Saga): void {
  const { plan, state } = saga;
  while (state.cursor < plan.nodes.length && isFinished(progressAt(saga, state.cursor))) state.cursor += 1;
  if (state.cursor === plan.nodes.length) {
    state.phase = 'ended';
  } else if (plan.maxParallel !== undefined) {
    enterReadyNodes(saga, plan.maxParallel);
  } else if (progressAt(saga, state.cursor).status === 'pending') {
    mintSegment(saga, state.cursor);
    enterNode(saga, state.cursor);
  }
}

/** Mints the steps up to the next loop, and that loop's first pass. */
function mintSegment(saga: Saga, from: number): void {
  if (progressAt(saga, from).lanes[0]) return;
  for (let node = from; node < saga.plan.nodes.length; node++) {
    const { loop } = nodeAt(saga, node);
    if (loop?.mode !== 'foreach' && !isComplete(saga, node, 0)) openLane(saga, node, 0);
    if (loop) return;
  }
}

function enterReadyNodes(saga: Saga, limit: number): void {
  const { plan, state } = saga;
  let running = state.nodes.filter(({ status }) => status === 'running').length;
  for (let node = state.cursor; node < plan.nodes.length && state.phase === 'running'; node++) {
    const { needs = [], loop } = nodeAt(saga, node);
    const progress = progressAt(saga, node);
    if (progress.status === 'pending' && needs.every((need) => isFinished(progressAt(saga, need)))) {
      progress.status = 'ready';
      if (!loop) openLane(saga, node, 0);
    }
    if (progress.status === 'ready' && running < limit) {
      running += 1;
      enterNode(saga, node);
    }
  }
}

function enterNode(saga: Saga, node: number): void {
  const { loop } = nodeAt(saga, node);
  progressAt(saga, node).status = 'running';
  if (loop) enterLoop(saga, node, loop);
  else startLane(saga, node, 0);
}

function driveNode(saga: Saga, node: number): void {
  const { loop } = nodeAt(saga, node);
  if (loop) driveLoop(saga, node, loop);
  else finishNode(saga, node, 'done');
}

function driveLane(saga: Saga, node: number, index: number): void {
  if (!isComplete(saga, node, index)) return beginRow(saga, takeRow(saga, node, index));
  const { lanes, window } = progressAt(saga, node);
  delete lanes[index];
  if (window) window.open -= 1;
  dropUnreadOfIteration(saga, node, index);
  driveNode(saga, node);
}
