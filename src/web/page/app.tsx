import { Plus, SunMoon, Undo2 } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { Inbox, useGates } from './lists/inbox';
import { SagaList } from './lists/sagas';
import { Link, useLocation } from './router';
import { RunPage } from './run/page';
import { Account, Session, useMe } from './session';
import { StartPage } from './start/page';
import { switchTheme } from './theme';

export function App(): ReactNode {
  return (
    <Session>
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <TopBar />
      <Main />
    </Session>
  );
}

function TopBar(): ReactNode {
  const { pathname } = useLocation();
  const { operator, namespace } = useMe();
  const { data: gates } = useGates();
  const current = (here: boolean): 'page' | undefined => (here ? 'page' : undefined);
  return (
    <header className="top-bar">
      <Link href="/" className="brand" aria-label="sagaloop">
        <Undo2 />
        <span>sagaloop</span>
      </Link>
      <nav aria-label="Pages">
        <Link href="/" aria-current={current(pathname === '/' || pathname.startsWith('/sagas/'))}>
          Sagas
        </Link>
        <Link href="/inbox" aria-current={current(pathname === '/inbox')}>
          Inbox
          {!!gates?.items.length && <span className="count">{`${gates.items.length}${gates.more ? '+' : ''}`}</span>}
        </Link>
        {operator && (
          <Link href="/start" aria-current={current(pathname === '/start')}>
            <Plus />
            Start
          </Link>
        )}
      </nav>
      <span className="namespace" title="Temporal namespace">
        {namespace}
      </span>
      <button className="quiet" aria-label="Switch between light and dark" onClick={switchTheme}>
        <SunMoon />
      </button>
      <Account />
    </header>
  );
}

function Main(): ReactNode {
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  // After a link, the keyboard and the eye begin where they would on a page that had just loaded.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);
  return (
    <main id="main" ref={main} tabIndex={-1}>
      {pageAt(pathname)}
    </main>
  );
}

function pageAt(pathname: string): ReactNode {
  const [, page, id] = pathname.split('/');
  if (page === 'sagas' && id) return <RunPage key={id} id={decodeURIComponent(id)} />;
  if (page === 'inbox') return <Inbox />;
  return page === 'start' ? <StartPage /> : <SagaList />;
}
