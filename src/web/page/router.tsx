import { useEffect, useMemo, useSyncExternalStore, type ComponentProps, type MouseEvent, type ReactNode } from 'react';
import { withParams, type Params } from './api';

function subscribe(changed: () => void): () => void {
  addEventListener('popstate', changed);
  return () => removeEventListener('popstate', changed);
}

export function useLocation(): URL {
  const href = useSyncExternalStore(subscribe, () => location.href);
  return useMemo(() => new URL(href), [href]);
}

export function useParam(name: string): string | undefined {
  return useLocation().searchParams.get(name) ?? undefined;
}

export function navigate(to: string, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', to);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Changes what the page shows in a way that a link can carry. */
export function setParams(params: Params): void {
  const kept = Object.fromEntries(new URLSearchParams(location.search));
  navigate(withParams(location.pathname, { ...kept, ...params }), 'replaceState');
}

export function Link({ href, ...rest }: ComponentProps<'a'> & { href: string }): ReactNode {
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  }
  return <a href={href} onClick={follow} {...rest} />;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · sagaloop`;
  }, [title]);
}
