import { Check, Eye, Hand, MessageCircleQuestion, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Gate, GateKind, GateSummary } from '../../../plan';
import { plural } from '../format';
import { setParams, useParam } from '../router';
import { useRun } from '../run/data';
import { Callout } from '../ui/callout';
import { Text } from '../ui/text';
import { When } from '../ui/time';
import { Value } from '../ui/value';
import type { Verb } from './decision';

export const GATE_KINDS: Record<GateKind, { title: string; icon: LucideIcon }> = {
  approval: { title: 'Approval for', icon: Hand },
  review: { title: 'Review of', icon: Eye },
  question: { title: 'Question from', icon: MessageCircleQuestion },
  input: { title: 'Input for', icon: MessageCircleQuestion },
};

/** One open gate in full, and a way to each of the others. */
export function Gates(): ReactNode {
  const { gates } = useRun().state;
  const wanted = useParam('gate');
  const gate = gates.find(({ row }) => row === wanted) ?? gates[0];
  if (!gate) return null;
  return (
    <>
      {gates.length > 1 && (
        <nav className="gate-picker" aria-label="Open gates">
          <span className="muted">{plural(gates.length, 'open gate')}</span>
          {gates.map(({ row }) => (
            <button
              key={row}
              className="small"
              aria-current={row === gate.row}
              onClick={() => setParams({ gate: row })}
            >
              <code>{row}</code>
            </button>
          ))}
        </nav>
      )}
      <GateCard key={gate.gate_id} gate={gate} />
    </>
  );
}

function GateCard({ gate }: { gate: Gate }): ReactNode {
  const { propose } = useRun();
  const { icon, title } = GATE_KINDS[gate.kind];
  const asks = gate.kind === 'question' || gate.kind === 'input';
  const approvable = !asks || gate.answer !== null;
  const button = (to: Verb, label: ReactNode, className?: string): ReactNode => (
    <button className={className} onClick={() => propose({ to, gate })}>
      {label}
    </button>
  );
  const approve = (
    <>
      <Check /> Approve
    </>
  );
  const heading = (
    <>
      {title} <code>{gate.row}</code>
    </>
  );
  return (
    <Callout tone="waiting" icon={icon} title={heading} subtitle={<GateTerms gate={gate} />}>
      <GateSubject gate={gate} />
      {gate.min_approvals > 1 && (
        <p>
          <strong>{`${gate.approvals.length} of ${gate.min_approvals} approvals`}</strong>
          {gate.approvals.length > 0 && <Text>{`: ${gate.approvals.join(', ')}`}</Text>}
        </p>
      )}
      <div className="buttons wide">
        {approvable && button('approve', approve, 'primary')}
        {asks && button('answer', approvable ? 'Answer otherwise' : 'Answer', approvable ? undefined : 'primary')}
        {gate.kind === 'review' && button('edit', 'Edit')}
        {gate.kind === 'review' && button('revise', 'Revise')}
        {button('reject', 'Reject')}
      </div>
    </Callout>
  );
}

export function GateTerms({ gate }: { gate: GateSummary }): ReactNode {
  return (
    <ul className="facts">
      <li>
        opened <When time={gate.opened_at} />
      </li>
      {gate.expires_at !== null && (
        <li>
          expires <When time={gate.expires_at} />
        </li>
      )}
      <li>for {gate.approvers?.join(', ') ?? 'anyone'}</li>
    </ul>
  );
}

/** What is being decided on. */
export function GateSubject({ gate }: { gate: Gate }): ReactNode {
  const { kind, message, script, prompt, env, workdir, output, answer } = gate;
  const args = gate.arguments && Object.keys(gate.arguments).length > 0 ? gate.arguments : null;
  const bare = kind === 'approval' && script === null && prompt === null && args === null;
  return (
    <>
      {message !== null && (
        <p className="message question">
          <Text>{message}</Text>
        </p>
      )}
      {answer !== null && <Value label="Proposed answer" value={answer} />}
      {output !== null && <Value label="Output" value={output} />}
      {script !== null && <Value label="Script" value={script} />}
      {prompt !== null && <Value label="Prompt" value={prompt} />}
      {args && <Value label="Arguments" value={args} />}
      {env && Object.keys(env).length > 0 && <Value label="Environment" value={env} />}
      {workdir !== null && <Value label="Directory" value={workdir} />}
      {bare && <p className="muted">It takes no arguments.</p>}
    </>
  );
}
