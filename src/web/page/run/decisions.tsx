import type { ReactNode } from 'react';
import type { Decision, SignalName } from '../../../plan';
import { Text } from '../ui/text';
import { When } from '../ui/time';

const DID: Record<SignalName, string> = {
  approve: 'approved',
  reject: 'rejected',
  answer: 'answered',
  revise: 'asked for a revision',
  retry: 'retried',
  resume: 'resumed',
  skip_undo: 'skipped the undo',
};

export function Decisions({ decisions }: { decisions: Decision[] }): ReactNode {
  if (decisions.length === 0) return null;
  return (
    <ul className="decisions" aria-label="Decisions">
      {decisions.map(({ kind, actor, edited, row, at, text, reason }, index) => (
        <Entry key={index} actor={actor} at={at} quotes={[text, reason]}>
          {edited ? 'edited and approved' : DID[kind]} {row !== undefined && <code>{row}</code>}
        </Entry>
      ))}
    </ul>
  );
}

interface EntryProps {
  actor: string;
  at: string;
  quotes: (string | undefined)[];
  children: ReactNode;
}

export function Entry({ actor, at, quotes, children }: EntryProps): ReactNode {
  return (
    <li>
      <strong>
        <Text>{actor}</Text>
      </strong>{' '}
      {children}{' '}
      <span className="muted">
        · <When time={at} />
      </span>
      {quotes.map(
        (quote, index) =>
          quote !== undefined && (
            <blockquote key={index}>
              <Text>{quote}</Text>
            </blockquote>
          ),
      )}
    </li>
  );
}
