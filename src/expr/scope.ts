import type { Json, JsonObject } from '../plan';

export interface StepResult {
  output: Json;
  facts: Json;
}

export interface LoopView {
  iteration: number;
  max_iterations: number;
  status: 'pending' | 'running' | 'exited' | 'exhausted' | 'skipped';
}

/** All that an expression may read. Each language shows it in its own spelling. The values in it never change. */
export interface Scope {
  input: Json;
  /** A skipped or not yet run step is listed as undefined. */
  steps: Record<string, StepResult | undefined>;
  loops: Record<string, LoopView>;
  saga: { id: string; trace_id: string; namespace: string; status: string };
  step: { id: string; name: string; kind: string; idempotency_key: string };
  workdir: string;
  loop?: { id: string; iteration: number; max_iterations: number };
  item?: Json;
  index?: number;
  answer?: string;
  /** In gate messages, policies and undo. */
  output?: Json;
  /** In policies and undo. */
  arguments?: JsonObject;
  compensation?: { dirty_failure: boolean; has_forward_output: boolean };
  policy?: { phase: 'before_commit' | 'after_reason'; worker: string; tool: string };
}
