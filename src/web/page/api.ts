import type { ApiProblem, LoginKind } from '../wire';

const KEY = 'sagaloop.key';

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: ApiProblem & { login?: LoginKind },
  ) {
    super(problem.message);
  }
}

async function request<T>(path: string, init: RequestInit): Promise<T> {
  const key = localStorage.getItem(KEY);
  const headers = { 'Content-Type': 'application/json', ...(key !== null && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error('The server cannot be reached.');
  });
  if (response.ok) return (await response.json()) as T;
  // A proxy's error is not JSON.
  const fallback = { code: 'INTERNAL', message: `The server answered ${response.status}.` };
  throw new ApiError(response.status, (await response.json().catch(() => fallback)) as ApiProblem);
}

export type Params = Record<string, string | number | undefined>;

export function withParams(path: string, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function get<T>(path: string, params: Params = {}, signal?: AbortSignal): Promise<T> {
  return request(withParams(`/api${path}`, params), { signal });
}

export function post<T>(path: string, body: object = {}): Promise<T> {
  return request(path, { method: 'POST', body: JSON.stringify(body) });
}

/** Trades the cookie that the printed link left for a key. */
export async function claimKey(): Promise<void> {
  const { key } = await post<{ key: string | null }>('/auth/key');
  if (key !== null) localStorage.setItem(KEY, key);
}

export function sagaPath(id: string): string {
  return `/sagas/${encodeURIComponent(id)}`;
}
