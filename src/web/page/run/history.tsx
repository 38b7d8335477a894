import type { ReactNode } from 'react';
import type { Json } from '../../../plan';
import { Loaded } from '../ui/notice';
import { Text } from '../ui/text';
import { Value } from '../ui/value';
import { usePart, useRun } from './data';
import { Decisions, Entry } from './decisions';

export function Input(): ReactNode {
  return <Loaded query={usePart<Json>('/input')}>{(input) => <Value label="Input" value={input} />}</Loaded>;
}

export function History(): ReactNode {
  const { recoveries, refused } = useRun().state;
  return (
    <div className="card padded">
      <h2>Resumes and retries</h2>
      {recoveries.length === 0 && <p className="muted">None. The decisions at a gate are shown with its row.</p>}
      <Decisions decisions={recoveries} />
      <h2>Refused</h2>
      {refused.length === 0 ? (
        <p className="muted">No request has been refused.</p>
      ) : (
        <ul className="decisions" aria-label="Refused">
          {refused.map(({ signal, row, actor, cause, at }, index) => (
            <Entry key={index} actor={actor ?? 'Someone'} at={at} quotes={[cause]}>
              sent {signal}{' '}
              {row !== null && (
                <code>
                  <Text>{row}</Text>
                </code>
              )}
            </Entry>
          ))}
        </ul>
      )}
    </div>
  );
}
