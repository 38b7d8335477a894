import { fieldAt, jsonEquals, renderTemplate, selectPath, type Scope } from '../expr';
import {
  byteSize,
  clip,
  LIMITS,
  messageOf,
  sagaError,
  type Json,
  type OutputGate,
  type SagaError,
  type StoredRow,
} from '../plan';
import { mapValues } from './call';
import { weigh } from './ledger';
import { resultSize } from './results';
import { progressAt, stepAt, type Saga } from './saga';

export const MAX_QUESTION_LENGTH = 10_000;

/** The facts of an output, or why it cannot be taken. Without a `facts` map they are `toolFacts`. */
export function readOutput(
  saga: Saga,
  row: StoredRow,
  output: Json,
  toolFacts: Json | undefined,
): { facts?: Json; error?: SagaError } {
  const paths = stepAt(saga, row).facts;
  try {
    const facts = paths ? mapValues(paths, (path) => selectPath(path, output)) : toolFacts;
    if (byteSize(facts) <= LIMITS.valueBytes) return { facts };
    return { error: sagaError('PAYLOAD_TOO_LARGE', 'the facts are over the limit of 1 MiB') };
  } catch (thrown) {
    return { error: sagaError('EVALUATION_FAILED', `facts: ${messageOf(thrown)}`) };
  }
}

export function setOutput(saga: Saga, row: StoredRow, output: Json, facts: Json | undefined): void {
  weigh(saga, row, byteSize(output) + byteSize(facts) - resultSize(row));
  row.output = output;
  row.facts = facts;
}

export function matchingGate(gates: OutputGate[] | undefined, output: Json): OutputGate | undefined {
  return gates?.find(({ field, equals }) => jsonEquals(fieldAt(output, field), equals));
}

export function gateMessage(gate: OutputGate, scope: Scope): string {
  const plain = `${gate.field} is ${JSON.stringify(gate.equals)}`;
  try {
    return gate.message === undefined ? plain : clip(renderTemplate(gate.message, scope), MAX_QUESTION_LENGTH);
  } catch (thrown) {
    return `${plain} (the gate's message could not be rendered: ${messageOf(thrown)})`;
  }
}

export function jump(saga: Saga, from: number, to: number): void {
  progressAt(saga, from).jump = to;
  saga.state.skipTo = to;
}
