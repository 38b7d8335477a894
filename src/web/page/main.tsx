import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { ApiError } from './api';
import { App } from './app';
import { applyTheme } from './theme';

/** A session may end at any request, and asking who is signed in leads back to the login. */
function checkSession(error: Error): void {
  if (!(error instanceof ApiError) || error.status !== 401) return;
  if (client.getQueryState(['me'])?.status === 'success') void client.resetQueries({ queryKey: ['me'] });
}

const client = new QueryClient({
  queryCache: new QueryCache({ onError: checkSession }),
  mutationCache: new MutationCache({ onError: checkSession }),
  defaultOptions: {
    // Loopback works without a network, and a decision must fail now, not be sent when the network returns.
    queries: { retry: false, gcTime: 0, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

applyTheme();
createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={client}>
    <App />
  </QueryClientProvider>,
);
