import { DEFAULTS, type Approval, type Step } from '../../plan';
import type { Written } from '../check/outline';
import { APPROVER_KEYS } from '../syntax/step';
import { ASK_HUMAN, toolsOf } from './agent';

const GATE_KEYS = ['requires_approval', 'hitl', 'gates', 'tools', 'ask_human'] as const;

/** The gates of a step, or of a loop with a body. One set of approver keys serves them all. */
export function compilePeople(written: Written): Pick<Step, 'approval' | 'review' | 'answerers'> {
  const { field, keys } = written;
  const reason = field.has('prompt');
  const approves = keys.requires_approval === true || (keys.hitl === true && !reason);
  const reviews = keys.hitl === true && reason;
  const asks = toolsOf(keys).includes(ASK_HUMAN) || (keys.gates ?? []).some(({ action }) => action === 'needs_input');
  const approverKeys = Object.keys(APPROVER_KEYS);

  const unread = GATE_KEYS.some((key) => keys[key] === undefined && !field.lacks(key));
  if (!approves && !reviews && !asks && !unread) {
    const advice = 'Add "requires_approval: true", or remove it.';
    field.refuse(approverKeys, `has no gate to apply to, so nobody would be asked. ${advice}`);
  }
  if (reason && !reviews && !unread) field.refuse(['hitl_max_retries'], 'goes only with "hitl: true". Add that.');

  const approval = approvalOf(written);
  return {
    approval: approves ? approval : undefined,
    review: reviews ? { ...approval, revisions: keys.hitl_max_retries ?? DEFAULTS.revisions } : undefined,
    answerers: asks && field.among(approverKeys).length > 0 ? approval : undefined,
  };
}

function approvalOf({ field, keys }: Written): Approval {
  const { min_approvals: minApprovals = 1 } = keys;
  const approvers = keys.approvers?.map((name) => name.trim().replace(/^role:\s*/i, 'role:'));
  const blank = approvers?.indexOf('role:') ?? -1;
  if (blank !== -1) field.at('approvers').at(blank).report('BAD_VALUE', 'Name the role, as in "role:finance".');

  const people = new Set(approvers?.map((name) => name.toLowerCase())).size;
  if (approvers && minApprovals > people && !approvers.some((name) => name.startsWith('role:'))) {
    const message = `${minApprovals} people must approve, but "approvers" names only ${people}. Name more, or a role.`;
    field.at('min_approvals').report('BAD_VALUE', message);
  }
  return {
    approvers,
    preventSelfApproval: keys.prevent_self_approval === true || undefined,
    minApprovals,
    timeoutSeconds: keys.approval_timeout_seconds,
  };
}
