import { isIPv4 } from 'node:net';
import type { SagaClient } from '../client';

export interface OidcOptions {
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** Where people reach the page. The provider must allow `<publicUrl>/auth/callback` as a redirect URI. */
  publicUrl: string;
  /** The role that may start, recover and cancel sagas. Default: `operator`. */
  operatorRole?: string;
  /** The claim that lists a person's roles: a name, or a dotted path. Default: `roles`. */
  rolesClaim?: string;
  /** The claim that names a person. Default: `email` if the provider has verified it, or else `sub`. */
  actorClaim?: string;
  /** Default: `openid email profile`. */
  scope?: string;
}

export interface WebOptions {
  sagas: SagaClient;
  /** Default: 127.0.0.1. Any address but loopback needs `oidc`. */
  host?: string;
  /** Default: any free port. */
  port?: number;
  /** The address of Temporal's UI, which each run page links to. */
  temporalUi?: string;
  namespace?: string;
  oidc?: OidcOptions;
  /** Told of each fault that a request met. Default: `console.error`. */
  onError?: (thrown: unknown) => void;
  /** The folder of the built page. Default: the package's own. */
  assets?: string;
}

/** The page cannot be served as it was asked to be. */
export class WebSetupError extends Error {
  override name = 'WebSetupError';
}

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

export function webUrl(what: string, text: string): URL {
  const url = URL.parse(text);
  if (url && ['http:', 'https:'].includes(url.protocol)) return url;
  throw new WebSetupError(`The ${what} must be an http or https URL, and "${text}" is not.`);
}

/** For an address that logins travel to. */
export function secureUrl(what: string, text: string): URL {
  const url = webUrl(what, text);
  if (url.protocol === 'https:' || isLoopback(url.hostname)) return url;
  throw new WebSetupError(`The ${what} must use https unless it is on loopback, and "${text}" does not.`);
}
