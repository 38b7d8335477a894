import { itemAt, type Action, type Approval, type Condition, type Loop, type OutputGate, type Plan } from '../plan';

export function describeCondition(condition: Condition): string {
  if ('cel' in condition) return condition.cel.trim().replace(/\s*\n\s*/g, ' ');
  return condition.guards
    .map((guard) =>
      'equals' in guard
        ? `${guard.path} = ${JSON.stringify(guard.equals)}`
        : `${guard.path} ${guard.exists ? 'exists' : 'does not exist'}`,
    )
    .join(' and ');
}

export function describeAction(action: Action): string {
  switch (action.kind) {
    case 'handler':
      return `calls ${action.name}`;
    case 'activity':
      return `runs the activity ${action.name}`;
    case 'mcp':
      return `calls the MCP tool ${action.tool}`;
    case 'shell':
      return 'runs a script';
    case 'reason':
      return `asks ${action.agent.model ?? 'a model'}`;
    case 'sleep':
      return `waits ${describeSeconds(action.seconds)}`;
  }
}

export function describeLoop(loop: Loop): string {
  const rests = loop.intervalSeconds ? `, ${describeSeconds(loop.intervalSeconds)} apart` : '';
  if (loop.mode !== 'foreach') {
    const times = loop.maxIterations === 1 ? 'once' : `at most ${loop.maxIterations} times`;
    return `${loop.mode} ${describeCondition(loop.condition)}, ${times}${rests}`;
  }
  const list = 'path' in loop.items ? loop.items.path : `of a list of ${loop.items.list.length}`;
  return `foreach ${list}${loop.parallel > 1 ? `, ${loop.parallel} at a time` : ''}${rests}`;
}

export function describeOutputGate(plan: Plan, gate: OutputGate): { when: string; then: string } {
  const when = `${gate.field} = ${JSON.stringify(gate.equals)}`;
  if (gate.action === 'skip_to') return { when, then: `skips to ${itemAt(plan.nodes, gate.node).id}` };
  return { when, then: gate.action === 'fail' ? 'fails' : 'asks a person, and runs again' };
}

export function describeApprovers({ approvers, minApprovals, preventSelfApproval, timeoutSeconds }: Approval): string {
  const many = minApprovals > 1;
  const who = approvers
    ? `${many ? `${minApprovals} of ` : ''}${approvers.join(many ? ', ' : ' or ')}`
    : many
      ? `any ${minApprovals} people`
      : 'anyone';
  const limit = timeoutSeconds === undefined ? '' : `, within ${describeSeconds(timeoutSeconds)}`;
  return `${who}${preventSelfApproval ? ', but not whoever started the saga' : ''}${limit}`;
}

const UNITS = [
  [86_400, 'day'],
  [3600, 'hour'],
  [60, 'minute'],
] as const;

function describeSeconds(seconds: number): string {
  const [size, unit] = UNITS.find(([each]) => seconds > 0 && seconds % each === 0) ?? [1, 'second'];
  return `${seconds / size} ${unit}${seconds === size ? '' : 's'}`;
}
