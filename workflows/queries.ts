import { defineQuery, setHandler } from '@temporalio/workflow';
import { framePart, PART_BYTES, split, toBytes } from '../src/archive/bytes';
import { previewRecovery, receiptOf, recordOf, stateOf, type Saga } from '../src/engine';
import {
  byteSize,
  clip,
  QUERIES,
  type Gate,
  type PartRequest,
  type Receipt,
  type RecoveryOp,
  type RecoveryPreview,
  type SagaRecord,
  type SagaState,
} from '../src/plan';
import type { Shelf } from './shelf';

/** How many readers can be part way through a large record at once. */
const MAX_MOMENTS = 3;

const NOT_NOW = { version: 0, count: 0, bytes: new Uint8Array() };

export function wholeRecord(saga: Saga, shelf: Shelf): SagaRecord {
  const record = recordOf(saga);
  return { ...record, rows: [...record.rows, ...shelf.unsealedRows()], pages: Object.values(shelf.pages) };
}

function abridge(gate: Gate): Gate {
  const message = gate.message && clip(gate.message, 200);
  const empty = { arguments: null, script: null, prompt: null, env: null, output: null, answer: null };
  return { ...gate, ...empty, message, truncated: true };
}

/** Leaves out the largest gates' details, and then all older decisions, until the state fits `limit`. */
export function fitState(state: SagaState, limit = PART_BYTES): SagaState {
  let excess = byteSize(state) - limit;
  if (excess <= 0) return state;
  const gates = [...state.gates];
  const sizes = gates.map((gate, at) => ({ gate, at, bytes: byteSize(gate) })).sort((a, b) => b.bytes - a.bytes);
  for (const { gate, at, bytes } of sizes) {
    if (excess <= 0) break;
    gates[at] = abridge(gate);
    excess -= bytes - byteSize(gates[at]);
  }
  if (excess <= 0) return { ...state, gates };
  return { ...state, gates, refused: state.refused.slice(-5), recoveries: state.recoveries.slice(-5) };
}

/** Answers queries. Until the run has its saga, `state` gives `standIn`, and the others say that they cannot tell. */
export class Desk {
  saga?: Saga;
  /** Queries alone change this, and nothing else reads it, so replay does not depend on it. */
  private readonly moments = new Map<number, Uint8Array[]>();

  constructor(
    public standIn: SagaState,
    private readonly shelf: Shelf,
  ) {
    setHandler(defineQuery<SagaState>(QUERIES.state), () => (this.saga ? fitState(stateOf(this.saga)) : this.standIn));
    setHandler(defineQuery<Uint8Array, [PartRequest]>(QUERIES.part), (request) => {
      const version = request.version ?? this.saga?.state.revision ?? 0;
      const parts = this.partsOf(request, version);
      const bytes = parts?.[request.part];
      return framePart(bytes ? { version, count: parts.length, bytes } : NOT_NOW);
    });
    setHandler(
      defineQuery<Receipt | null, [string]>(QUERIES.receipt),
      (requestId) => (this.saga && receiptOf(this.saga, requestId)) ?? null,
    );
    setHandler(defineQuery<RecoveryPreview | null, [RecoveryOp, string | null]>(QUERIES.preview), (op, row) =>
      this.saga ? previewRecovery(this.saga, op, row ?? undefined) : null,
    );
  }

  private partsOf(request: PartRequest, version: number): Uint8Array[] | undefined {
    const { saga, shelf, moments } = this;
    if (request.of === 'outbox') return split(shelf.outbox.get(request.name) ?? NOT_NOW.bytes);
    if (request.of === 'conversation') {
      const entries = saga?.state.efforts[request.seq]?.conversation?.entries;
      return entries && split(toBytes(entries));
    }
    if (moments.has(version) || saga?.state.revision !== version) return moments.get(version);
    const parts = split(toBytes(wholeRecord(saga, shelf)));
    if (parts.length > 1) moments.set(version, parts);
    const [oldest = 0] = moments.keys();
    if (moments.size > MAX_MOMENTS) moments.delete(oldest);
    return parts;
  }
}
