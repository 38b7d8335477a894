import type * as session from './session';

export * from './options';
export type { Session } from './session';

/** Temporal's client loads only for a command that connects. */
export const withSession: typeof session.withSession = async (...args) =>
  (await import('./session')).withSession(...args);
