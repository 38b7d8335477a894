import { useState, type ReactNode } from 'react';
import type { Gate } from '../../../plan';
import { useRun } from '../run/data';
import { useMe } from '../session';
import { FormDialog } from '../ui/dialog';
import { TextField } from '../ui/field';
import { parseJson, pretty } from '../json';
import { GateSubject } from './gate';
import { useSend } from './send';

export type Verb = 'approve' | 'edit' | 'reject' | 'answer' | 'revise';

interface Form {
  title: string;
  button: string;
  signal: string;
  label: string;
  hint?: string;
  optional?: boolean;
  body: (text: string) => object;
}

const REASON = { label: 'Reason', optional: true, body: (reason: string) => ({ reason }) };

const FORMS: Record<Verb, Form> = {
  approve: { title: 'Approve', button: 'Approve', signal: 'approve', ...REASON },
  reject: { title: 'Reject', button: 'Reject', signal: 'reject', hint: 'A rejection fails the saga.', ...REASON },
  edit: {
    title: 'Edit the output of',
    button: 'Approve my edit',
    signal: 'approve',
    label: 'Output',
    hint: "As JSON. It replaces the model's output, and must fit the step's schema.",
    body(text) {
      const output = parseJson('The output', text);
      // To a saga, null means no edit: it would approve the model's own output.
      if (output === null) throw new Error('The output cannot be null.');
      return { output };
    },
  },
  answer: { title: 'Answer', button: 'Answer', signal: 'answer', label: 'Answer', body: (text) => ({ text }) },
  revise: {
    title: 'Revise',
    button: 'Send back',
    signal: 'revise',
    label: 'Guidance',
    hint: 'The step runs again with this, and comes back for review.',
    body: (guidance) => ({ guidance }),
  },
};

export function DecisionDialog({ verb, gate, onClose }: { verb: Verb; gate: Gate; onClose: () => void }): ReactNode {
  const { title, button, signal, body, ...field } = FORMS[verb];
  const { actor } = useMe();
  const open = useRun().state.gates.some(({ gate_id }) => gate_id === gate.gate_id);
  const [text, setText] = useState(verb === 'edit' ? pretty(gate.output) : '');
  const send = useSend(signal, () => ({ row: gate.row, gate_id: gate.gate_id, ...body(text) }), onClose);
  return (
    <FormDialog
      title={
        <>
          {title} <code>{gate.row}</code>
        </>
      }
      verb={button}
      danger={verb === 'reject'}
      blocked={!open && 'This gate has closed since you opened it. Go back to see what the saga waits for now.'}
      action={send}
      onClose={onClose}
    >
      {verb !== 'edit' && <GateSubject gate={gate} />}
      <TextField {...field} code={verb === 'edit'} value={text} onChange={setText} />
      <small>This is recorded as the decision of {actor}.</small>
    </FormDialog>
  );
}
