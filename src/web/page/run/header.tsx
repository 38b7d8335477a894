import { Ban, ExternalLink, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { isClosed } from '../../../plan';
import { withParams } from '../api';
import { cost, plural, tokens } from '../format';
import { Link } from '../router';
import { useMe } from '../session';
import { LOOKS, Status } from '../ui/status';
import { Text } from '../ui/text';
import { Took, When } from '../ui/time';
import { CopyButton } from '../ui/value';
import { useRun } from './data';

export function Header(): ReactNode {
  const { state, temporal_url, propose } = useRun();
  const { operator } = useMe();
  const { id, status, usage } = state;
  return (
    <div className="page-head run-head">
      <div>
        <div className="run-title">
          <h1>
            <Text>{id}</Text>
          </h1>
          <CopyButton label="the saga's id" text={id} />
          <span role="status" className="pill">
            <Status look={LOOKS[status]} />
          </span>
        </div>
        <ul className="facts">
          <li>
            <Link href={withParams('/', { blueprint: state.blueprint })}>{state.blueprint}</Link>
            {state.version !== null && ` ${state.version}`}
          </li>
          <li>
            started <When time={state.started_at} />
            {state.started_by !== null && <Text>{` by ${state.started_by}`}</Text>}
          </li>
          {!isClosed(status) && (
            <li>
              open for <Took {...state} />
            </li>
          )}
          {state.ended_at !== null && isClosed(status) && (
            <li>
              took <Took {...state} />
            </li>
          )}
          <li>{plural(state.row_count, 'row')}</li>
          {usage && <li>{tokens(usage)}</li>}
          {usage && usage.cost_usd !== null && <li>{cost(usage)}</li>}
        </ul>
      </div>
      <div className="buttons">
        {operator && ['PAUSED', 'COMPENSATED', 'FAILED'].includes(status) && (
          <button className={status === 'PAUSED' ? 'primary' : undefined} onClick={() => propose({ to: 'resume' })}>
            <Play /> Resume
          </button>
        )}
        {operator && ['RUNNING', 'AWAITING_HUMAN', 'PAUSED'].includes(status) && (
          <button onClick={() => propose({ to: 'cancel' })}>
            <Ban /> Cancel saga
          </button>
        )}
        {temporal_url !== null && (
          <a className="button quiet" href={temporal_url} target="_blank" rel="noreferrer">
            Temporal <ExternalLink />
          </a>
        )}
      </div>
    </div>
  );
}
