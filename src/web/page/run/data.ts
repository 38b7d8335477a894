import {
  keepPreviousData,
  useQuery,
  useQueryClient,
  type QueryFilters,
  type UseQueryResult,
} from '@tanstack/react-query';
import { isClosed } from '../../../plan';
import type { SagaHead } from '../../wire';
import { get, sagaPath, type Params } from '../api';
import { provided } from '../context';
import type { Intent } from '../decide/intent';

export interface Run extends SagaHead {
  /** Opens the dialog in which a person confirms what they mean to do. */
  propose: (intent: Intent) => void;
}

export const [RunContext, useRun] = provided<Run>();

const LIVE_PAUSE_MS = 400;
/** A closed saga changes only if someone resumes or retries it. */
const CLOSED_PAUSE_MS = 5000;
const FAILED_PAUSE_MS = 2000;

/**
 * Follows a saga by long polling. It asks again only once the parts on screen have been read anew,
 * so a fast saga on a slow line skips changes, and never piles up requests.
 */
export function useHead(id: string): UseQueryResult<SagaHead> {
  const client = useQueryClient();
  return useQuery({
    queryKey: ['head', id],
    async queryFn({ queryKey, signal }) {
      const last = client.getQueryState<SagaHead>(queryKey);
      const after = last?.error ? undefined : last?.data?.stamp;
      const head = await get<SagaHead>(sagaPath(id), { after }, signal);
      const outdated: QueryFilters = {
        queryKey: ['part', id],
        predicate: ({ state }) => head.stamp !== after || state.error !== null,
      };
      // A read that is under way may be of the state before.
      await client.cancelQueries(outdated);
      await client.refetchQueries(outdated);
      return head;
    },
    refetchInterval({ state: { data, error } }) {
      if (error || !data) return FAILED_PAUSE_MS;
      return isClosed(data.state.status) ? CLOSED_PAUSE_MS : LIVE_PAUSE_MS;
    },
  });
}

/** A part of the saga, which `useHead` keeps up to date. */
export function usePart<T>(path: string, params: Params = {}): UseQueryResult<T> {
  const { id } = useRun().state;
  return useQuery<T>({
    queryKey: ['part', id, path, params],
    queryFn: ({ signal }) => get<T>(`${sagaPath(id)}${path}`, { ...params, recent: 1 }, signal),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}
