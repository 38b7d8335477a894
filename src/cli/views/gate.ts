import type { Gate, GateKind, GateSummary } from '../../plan';
import { lines, styled, type Text } from '../text';
import { dotted, duration, mark, section } from './format';
import type { Suggest } from './suggest';

export const WAITS_FOR: Record<GateKind, string> = {
  approval: 'approval',
  review: 'review',
  question: 'an answer',
  input: 'an answer',
};

export type Verb = 'approve' | 'reject' | 'answer' | 'revise';

/** The decisions that a gate takes, the usual one first. */
export function verbsOf({ kind, answer }: GateSummary & Partial<Gate>): Verb[] {
  if (kind === 'approval') return ['approve', 'reject'];
  if (kind === 'review') return ['approve', 'revise', 'reject'];
  return typeof answer === 'string' ? ['approve', 'answer', 'reject'] : ['answer', 'reject'];
}

export function expiry({ expires_at }: GateSummary): string {
  return expires_at === null ? '' : `expires in ${duration(Date.parse(expires_at) - Date.now())}`;
}

/** Nothing is clipped: a person approves exactly what they see. */
export function gateText(gate: Gate): Text {
  const { approvals, approvers, min_approvals: needed } = gate;
  const soFar = approvals.length > 0 ? ` (${approvals.join(', ')})` : '';
  return lines([
    dotted([
      [mark('AWAITING_HUMAN'), ' ', styled('bold', gate.row), ` waits for ${WAITS_FOR[gate.kind]}`],
      approvers !== null && `from ${approvers.join(', ')}`,
      needed > 1 && `${approvals.length} of ${needed} approvals${soFar}`,
      expiry(gate),
    ]),
    ...(gate.kind === 'approval' || gate.kind === 'review'
      ? [
          section('Arguments', gate.arguments),
          section('Script', gate.script),
          section('Prompt', gate.prompt),
          section('Environment', gate.env),
          section('Directory', gate.workdir),
          section('Output', gate.output),
        ]
      : []),
    section('Question', gate.message),
    section('Proposed answer', gate.answer),
  ]);
}

/** Each carries the gate's id, so that it cannot decide on a later gate of the same row. */
export function gateCommands(saga: string, gate: Gate, suggest: Suggest): string[] {
  const text = { approve: [], reject: [], answer: ['TEXT'], revise: ['GUIDANCE'] };
  return verbsOf(gate).map((verb) => suggest(verb, saga, gate.row, ...text[verb], '--gate-id', gate.gate_id));
}
