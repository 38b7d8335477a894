import { useState, type ReactNode } from 'react';
import type { RowBrief } from '../../wire';
import { IntentDialog, type Intent } from '../decide/intent';
import { setParams, useParam, useTitle } from '../router';
import { Loaded, Loading, Notice, Trouble } from '../ui/notice';
import { LOOKS } from '../ui/status';
import { Attention } from './attention';
import { RunContext, useHead, usePart, useRun } from './data';
import { Diagram } from './diagram';
import { Header } from './header';
import { History, Input } from './history';
import { Inspector } from './inspector';
import { useSupersededShown } from './row';
import { Steps } from './steps';
import { Timeline } from './timeline';

export function RunPage({ id }: { id: string }): ReactNode {
  const { data: head, error } = useHead(id);
  const [intent, propose] = useState<Intent>();
  useTitle(head ? `${LOOKS[head.state.status].label} · ${id}` : id);
  if (!head) return error ? <Trouble error={error} /> : <Loading />;
  return (
    <RunContext value={{ ...head, propose }}>
      {error && (
        <div className="stale">
          <Notice tone="waiting">What you see may be out of date. {error.message} Trying again.</Notice>
        </div>
      )}
      <Header />
      <Body />
      <Inspector />
      {intent && <IntentDialog intent={intent} onClose={() => propose(undefined)} />}
    </RunContext>
  );
}

const TABS = ['Steps', 'Timeline', 'Input', 'History'];

function Body(): ReactNode {
  const { state, outline } = useRun();
  const overview = usePart<RowBrief[]>('/overview');
  const current = overview.data?.filter((row) => !row.superseded) ?? [];
  const wanted = useParam('tab');
  const tab = TABS.find((each) => each.toLowerCase() === wanted) ?? 'Steps';
  // A saga that was refused at its start has no steps.
  if (outline.length === 0) return <Attention rows={[]} />;
  return (
    <>
      <Attention rows={current} />
      <Loaded query={overview}>
        {(rows) => (
          <>
            <Diagram outline={outline} live={{ state, rows: current }} />
            <div className="tabs">
              {' '}
              <nav aria-label="Views of the saga">
                {TABS.map((each) => (
                  <button key={each} aria-current={each === tab} onClick={() => setParams({ tab: each.toLowerCase() })}>
                    {each}
                  </button>
                ))}
              </nav>
              {['Steps', 'Timeline'].includes(tab) && <SupersededSwitch />}
            </div>
            <section aria-label={tab}>
              {tab === 'Steps' && <Steps overview={rows} />}
              {tab === 'Timeline' && <Timeline current={current} />}
              {tab === 'Input' && <Input />}
              {tab === 'History' && <History />}
            </section>
          </>
        )}
      </Loaded>
    </>
  );
}

function SupersededSwitch(): ReactNode {
  return (
    <label>
      <input
        type="checkbox"
        checked={useSupersededShown()}
        onChange={({ target }) => setParams({ superseded: target.checked ? 'shown' : undefined })}
      />
      Show superseded rows
    </label>
  );
}
