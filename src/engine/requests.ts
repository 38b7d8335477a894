import {
  byteSize,
  clip,
  isObject,
  isTooDeep,
  LIMITS,
  MAX_DEPTH,
  type Decision,
  type SignalName,
  type SignalPayload,
} from '../plan';

const MAX_LENGTH = {
  actor: 200,
  row: 1000,
  gate_id: 200,
  request_id: 200,
  reason: 2000,
  text: 50_000,
  guidance: 50_000,
};

type Field = keyof typeof MAX_LENGTH;

const REQUIRED: Record<SignalName, Field[]> = {
  approve: ['row', 'actor'],
  reject: ['row', 'actor'],
  answer: ['row', 'actor', 'text'],
  revise: ['row', 'actor', 'guidance'],
  retry: ['row'],
  resume: [],
  skip_undo: ['row', 'reason'],
};

/** A field of a payload that may be anything at all, fit to be stored. */
export function peek(payload: unknown, field: Field): string | null {
  const value = isObject(payload) ? payload[field] : undefined;
  return typeof value === 'string' ? clip(value, MAX_LENGTH[field]) : null;
}

/** Gives a signal's payload, or says how it is malformed. Clients in other languages send null for what is unset. */
export function parseRequest(name: SignalName, given: unknown): SignalPayload | string {
  const payload = given ?? (name === 'resume' ? {} : null);
  if (!isObject(payload)) return `the payload must be an object with ${REQUIRED[name].join(', ') || 'actor'}`;
  const request: SignalPayload = { actor: 'unknown' };
  for (const [field, limit] of Object.entries(MAX_LENGTH) as [Field, number][]) {
    const value = payload[field] ?? '';
    if (typeof value !== 'string') return `${field} must be a string`;
    if (value.length > limit) return `${field} is longer than ${limit} characters`;
    if (value.trim() !== '') request[field] = field === 'text' || field === 'guidance' ? value : value.trim();
    else if (REQUIRED[name].includes(field)) return `${name} needs ${field}`;
  }
  const roles = payload.roles ?? [];
  if (!Array.isArray(roles) || !roles.every((role) => typeof role === 'string'))
    return 'roles must be a list of strings';
  const output = payload.output ?? undefined;
  if (isTooDeep(output)) return `output nests more than ${MAX_DEPTH} levels deep`;
  if (byteSize(output) > LIMITS.valueBytes) return 'output is over the limit of 1 MiB';
  return { ...request, roles, output };
}

export function decisionOf(kind: SignalName, request: SignalPayload, now: number): Decision {
  const text = kind === 'answer' ? request.text : kind === 'revise' ? request.guidance : undefined;
  return {
    kind,
    actor: request.actor,
    at: new Date(now).toISOString(),
    ...(request.reason !== undefined && { reason: request.reason }),
    ...(text !== undefined && { text }),
  };
}
