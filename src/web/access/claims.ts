import { isObject } from '../../plan';
import type { OidcOptions } from '../options';
import type { Person } from '../wire';

type Claims = Record<string, unknown>;

export function personOf(claims: Claims, options: OidcOptions): Person {
  // An address that nobody verified may be someone else's.
  const verified = claims.email_verified === true && typeof claims.email === 'string';
  const { actorClaim = verified ? 'email' : 'sub', rolesClaim = 'roles', operatorRole = 'operator' } = options;
  const actor = claimAt(claims, actorClaim);
  if (typeof actor !== 'string' || actor.trim() === '') throw new Error(`the login has no "${actorClaim}" claim`);
  if (actorClaim === 'email' && claims.email_verified === false) throw new Error(`${actor} is not a verified address`);
  const roles = [claimAt(claims, rolesClaim)].flat().filter((role) => typeof role === 'string');
  return { actor, roles, operator: roles.includes(operatorRole) };
}

/** A claim's own name may hold dots, as `https://example.com/roles` does. */
function claimAt(claims: Claims, path: string): unknown {
  return claims[path] ?? path.split('.').reduce<unknown>((at, key) => (isObject(at) ? at[key] : undefined), claims);
}
