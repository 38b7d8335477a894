import type { Json, JsonObject, Task } from '../../plan';
import type { Setting } from '../env';
import type { Log } from '../handler';

/** What a model is told of a tool. */
export interface Offer {
  description?: string;
  schema: JsonObject;
}

export interface Tool extends Offer {
  /** It may have side effects. */
  writes: boolean;
  /** It checks its own arguments, perhaps by another draft of JSON Schema than ours. */
  checksArguments?: boolean;
  /** What it throws is a failure that the model is told of. */
  run(args: JsonObject, context: ToolContext): Promise<ToolResult>;
}

export interface ToolContext {
  /** Its `key` is that of this one call. */
  task: Task;
  setting: Setting;
  signal: AbortSignal;
  log: Log;
}

export type ToolResult =
  /** `text` is for a model, and `data` for a blueprint. */
  | { kind: 'returned'; text: string; data: Json }
  /** The tool said that the call failed. */
  | { kind: 'failed'; text: string }
  /** It may or may not have taken effect. */
  | { kind: 'unknown'; text: string };

/** The most of one result that a model is shown. */
export const RESULT_BYTES = 64 * 1024;

export function returned(text: string): ToolResult {
  return { kind: 'returned', text, data: { text } };
}

export function schemaOf(required: Record<string, JsonObject>, optional: Record<string, JsonObject> = {}): JsonObject {
  return {
    type: 'object',
    properties: { ...required, ...optional },
    required: Object.keys(required),
    additionalProperties: false,
  };
}
