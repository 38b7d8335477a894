import { schemaForEdit } from '../engine';
import { schemaProblem } from '../expr/schema';
import { isObject, type Gate, type Json, type Plan, type SignalPayload } from '../plan';
import { ANY, asJson, checkFields, Cues, lookUp, namesOf } from './cues';
import type { Driver } from './driver';
import { SimulationError } from './error';

/** Without an `actor`, it comes from someone whom the gate allows, and from as many as it needs. */
export type ScriptedDecision =
  | 'approve'
  | 'reject'
  /** The saga is cancelled at the gate. */
  | 'cancel'
  /** Nobody decides. The gate expires if it has a time-out, and otherwise stays open. */
  | 'wait'
  | ({ actor?: string; roles?: string[]; reason?: string } & (
      | { kind: 'approve'; output?: unknown }
      | { kind: 'reject' }
      | { kind: 'answer'; text: string }
      | { kind: 'revise'; guidance: string }
    ));

/** By a row's id, a step's id, a loop's id or `*`. */
export type Decisions = Record<string, ScriptedDecision | ScriptedDecision[]>;

const WORDS = ['approve', 'reject', 'cancel', 'wait'];
const COMMON = { kind: 'string', actor: 'string', roles: 'list', reason: 'string' };
const KINDS = new Map<unknown, Record<string, string>>([
  ['approve', { ...COMMON, output: 'any' }],
  ['reject', COMMON],
  ['answer', { ...COMMON, text: 'string' }],
  ['revise', { ...COMMON, guidance: 'string' }],
]);

export function readDecisions(plan: Plan, given: unknown): Cues<ScriptedDecision> {
  const names = namesOf(plan);
  return new Cues('decisions', given, (value, name, where) => {
    if (name !== ANY) lookUp(names, name, where);
    if (typeof value === 'string' && WORDS.includes(value)) return value as ScriptedDecision;
    const fields = isObject(value) && KINDS.get(value.kind);
    if (!fields) {
      throw new SimulationError(
        `${where}: a decision is "approve", "reject", "cancel", "wait", or a map whose "kind" is approve, reject, answer or revise.`,
      );
    }
    checkFields(value, fields, where);
    return asJson(value) as ScriptedDecision;
  });
}

/** Acts at a gate as its script says. */
export function decideByScript(cues: Cues<ScriptedDecision>, gate: Gate, driver: Driver): boolean {
  const own = cues.take(gate.row);
  const decision = own ?? cues.take(ANY);
  if (decision === undefined) {
    const asks = gate.kind === 'question' || gate.kind === 'input';
    throw new SimulationError(
      `${gate.row} waits for ${asks ? `an answer to ${JSON.stringify(gate.message)}` : 'approval'}, and no decision is scripted. ` +
        `Add decisions: { '${gate.row}': ${asks ? "{ kind: 'answer', text: '...' }" : "'approve'"} }, or 'wait' to leave it open.`,
    );
  }
  if (decision === 'wait') return false;
  const cause = applyDecision(decision, gate, driver);
  if (cause === undefined || cues.hasFresh(own === undefined ? ANY : gate.row)) return true;
  throw new SimulationError(
    `The last decision scripted for ${gate.row} was refused: ${cause}. Follow it with another, or with 'wait'.`,
  );
}

/** Gives the cause, if the engine refuses it. */
export function applyDecision(
  decision: Exclude<ScriptedDecision, 'wait'>,
  gate: Gate,
  driver: Driver,
): string | undefined {
  if (decision === 'cancel') {
    driver.send({ type: 'cancel' });
    return undefined;
  }
  const { kind, ...fields } = typeof decision === 'string' ? { kind: decision } : decision;
  const given = fields as Partial<SignalPayload> & { output?: Json };
  const { saga } = driver;
  const { row } = gate;
  let { gate_id, approvals } = gate;
  for (let name = kind; ; name = 'approve') {
    const person =
      given.actor === undefined
        ? allowedPerson(gate, [...approvals, saga.state.startedBy ?? ''])
        : { actor: given.actor };
    const payload = { ...person, ...given, actor: person.actor, row, gate_id };
    const edit = schemaForEdit(saga, payload);
    const cause = driver.signal(name, payload, edit && schemaProblem(edit.schema, edit.output, 'output'));
    const open = saga.state.gates.find((each) => each.row === row);
    if (cause !== undefined || given.actor !== undefined || !open?.approvals.length) return cause;
    ({ id: gate_id, approvals } = open);
  }
}

/** Someone whom the gate allows, and who is not among `taken` if there is a choice. The starter is last in `taken`. */
function allowedPerson({ approvers }: Gate, taken: string[]): { actor: string; roles?: string[] } {
  const plain = (name: string): string => name.trim().toLowerCase();
  const roles = (approvers ?? []).flatMap((approver) => /^\s*role:(.*)$/is.exec(approver)?.[1] ?? []);
  const named = (approvers ?? []).filter((approver) => !plain(approver).startsWith('role:'));
  const free = named.find((name) => !taken.some((other) => plain(other) === plain(name)));
  if (free !== undefined) return { actor: free };
  return approvers && roles.length === 0 ? { actor: taken.at(-1) ?? '' } : { actor: `approver-${taken.length}`, roles };
}
