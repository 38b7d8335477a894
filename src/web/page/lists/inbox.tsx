import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { ChevronRight, Inbox as InboxIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { MAX_LISTED, type ListedGate, type Listing } from '../../wire';
import { get, sagaPath, withParams } from '../api';
import { GATE_KINDS, GateTerms } from '../decide/gate';
import { number } from '../format';
import { Link, useTitle } from '../router';
import { Empty, Loaded } from '../ui/notice';
import { Text } from '../ui/text';

export function useGates(): UseQueryResult<Listing<ListedGate>> {
  return useQuery({
    queryKey: ['gates'],
    queryFn: ({ signal }) => get<Listing<ListedGate>>('/gates', { limit: MAX_LISTED }, signal),
    refetchInterval: 5000,
  });
}

export function Inbox(): ReactNode {
  useTitle('Inbox');
  return (
    <>
      <div className="page-head">
        <h1>Inbox</h1>
        <p className="muted">Open gates, the longest waiting first</p>
      </div>
      <Loaded query={useGates()}>
        {({ items, more }) => (
          <>
            {items.length === 0 ? (
              <Empty icon={InboxIcon} title="Nothing is waiting">
                When a saga needs a person, its gate shows here.
              </Empty>
            ) : (
              <ul className="card list gates" aria-label="Open gates">
                {items
                  .toSorted((a, b) => a.opened_at.localeCompare(b.opened_at))
                  .map((gate) => (
                    <Entry key={`${gate.saga} ${gate.gate_id}`} gate={gate} />
                  ))}
              </ul>
            )}
            {more && <p className="more">These are {number(items.length)} gates of the newest sagas. More are open.</p>}
          </>
        )}
      </Loaded>
    </>
  );
}

function Entry({ gate }: { gate: ListedGate }): ReactNode {
  const { icon: Icon, title } = GATE_KINDS[gate.kind];
  return (
    <li>
      <Link href={withParams(sagaPath(gate.saga), { gate: gate.row })}>
        <span className="badge" data-tone="waiting">
          <Icon />
        </span>
        <div>
          <strong>
            {title} <code>{gate.row}</code>
          </strong>
          <div className="muted">
            {gate.blueprint} · <Text>{gate.saga}</Text>
          </div>
          {gate.message !== null && (
            <p className="clamped">
              <Text>{gate.message}</Text>
            </p>
          )}
          <GateTerms gate={gate} />
        </div>
        <ChevronRight className="muted" />
      </Link>
    </li>
  );
}
