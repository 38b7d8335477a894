import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { SearchX, Workflow } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { CLOSED_STATUSES, OPEN_STATUSES } from '../../../plan';
import { MAX_LISTED, type ListedSaga, type Listing } from '../../wire';
import { get, sagaPath } from '../api';
import { number, plural } from '../format';
import { Link, navigate, setParams, useParam, useTitle } from '../router';
import { useBlueprints } from '../start/page';
import { Empty, Loaded } from '../ui/notice';
import { LOOKS, Status } from '../ui/status';
import { Text } from '../ui/text';
import { Took, When } from '../ui/time';

const PAGE = 50;
const COLUMNS = ['Saga', 'Blueprint', 'Status', 'Gate or error', 'Started', 'Time'];

export function SagaList(): ReactNode {
  useTitle('Sagas');
  const filter = { status: useParam('status'), blueprint: useParam('blueprint') };
  const [limit, setLimit] = useState(PAGE);
  const query = useQuery({
    queryKey: ['sagas', filter, limit],
    queryFn: ({ signal }) => get<Listing<ListedSaga>>('/sagas', { ...filter, limit }, signal),
    placeholderData: keepPreviousData,
    refetchInterval: 3000,
  });
  const served = useBlueprints(Infinity).data?.map(({ name }) => name) ?? [];
  const listed = query.data?.items.map(({ blueprint }) => blueprint) ?? [];
  const blueprints = new Set([...served, ...listed, ...(filter.blueprint ? [filter.blueprint] : [])].sort());

  return (
    <>
      <div className="page-head">
        <h1>Sagas</h1>
        <div className="filters">
          <Filter name="status" label="Status" all="Any status">
            {[...OPEN_STATUSES, ...CLOSED_STATUSES].map((status) => (
              <option key={status} value={status}>
                {LOOKS[status].label}
              </option>
            ))}
          </Filter>
          <Filter name="blueprint" label="Blueprint" all="Any blueprint">
            {[...blueprints].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Filter>
          <OpenById />
        </div>
      </div>
      <Loaded query={query}>
        {({ items, more }) => (
          <>
            {items.length > 0 ? <Table sagas={items} /> : <None filtered={!!(filter.status ?? filter.blueprint)} />}
            {more && (
              <p className="more">
                {limit < MAX_LISTED ? (
                  <button onClick={() => setLimit(Math.min(limit * 2, MAX_LISTED))}>Show older sagas</button>
                ) : (
                  `These are the first ${number(limit)}. A filter reaches older ones.`
                )}
              </p>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Filter(props: { name: string; label: string; all: string; children: ReactNode }): ReactNode {
  return (
    <select
      aria-label={props.label}
      value={useParam(props.name) ?? ''}
      onChange={({ target }) => setParams({ [props.name]: target.value || undefined })}
    >
      <option value="">{props.all}</option>
      {props.children}
    </select>
  );
}

function OpenById(): ReactNode {
  const [id, setId] = useState('');
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        navigate(sagaPath(id.trim()));
      }}
    >
      <input
        required
        aria-label="Open a saga by its id"
        placeholder="Open by id"
        value={id}
        onChange={({ target }) => setId(target.value)}
      />
    </form>
  );
}

function Table({ sagas }: { sagas: ListedSaga[] }): ReactNode {
  return (
    <ul className="card list sagas" aria-label="Sagas">
      <li className="columns" aria-hidden>
        {COLUMNS.map((column) => (
          <span key={column}>{column}</span>
        ))}
      </li>
      {sagas.map((saga) => (
        <li key={`${saga.id} ${saga.started_at}`}>
          <Link href={sagaPath(saga.id)}>
            <strong>
              <Text>{saga.id}</Text>
            </strong>
            <span className="muted">{saga.blueprint}</span>
            <Status look={LOOKS[saga.status]} />
            <span className="muted mono note">{noteOf(saga)}</span>
            <span className="muted figure">
              <When time={saga.started_at} />
            </span>
            <span className="muted figure">
              <Took {...saga} />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}

function noteOf({ code, gates, gate_count }: ListedSaga): ReactNode {
  return gate_count > 1 ? plural(gate_count, 'gate') : (gates[0]?.row ?? code);
}

function None({ filtered }: { filtered: boolean }): ReactNode {
  return filtered ? (
    <Empty icon={SearchX} title="No saga matches">
      <Link href="/">Clear the filters</Link>
    </Empty>
  ) : (
    <Empty icon={Workflow} title="No sagas yet">
      <Link href="/start">Start one</Link>, and watch it here.
    </Empty>
  );
}
