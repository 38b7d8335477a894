import type { Context, Hono } from 'hono';
import type { LoginKind, Person } from '../wire';

/** A way to tell who is asking. */
export interface Access {
  kind: LoginKind;
  /** How a person signs in and out. */
  routes: Hono;
  /** What someone who is not signed in is told. */
  advice: string;
  /** The link that a person opens first, given the origin that the server listens on. */
  link(listening: string): string;
  /** The page's origin under this `Host` header, if the page goes by that name. */
  originAt(host: string): string | undefined;
  identify(c: Context): Person | undefined;
}

/** The context of a request by someone who is signed in. */
export interface SignedIn {
  Variables: { person: Person };
}
