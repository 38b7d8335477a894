import { messageOf, sagaError, type HandlerJob, type Json, type JsonObject, type Outcome, type Task } from '../plan';
import type { Setting } from './env';
import type { Mask } from './mask';

export type Log = Record<
  'debug' | 'info' | 'warn' | 'error',
  (message: string, fields?: Record<string, unknown>) => void
>;

export interface HandlerContext {
  sagaId: string;
  rowId: string;
  forwardSeq: number;
  attempt: number;
  /** The same for every attempt at this row. Give it to whatever takes the effect. */
  idempotencyKey: string;
  /** Aborts on a time-out, a cancel or a worker's shutdown. */
  signal: AbortSignal;
  log: Log;
  /** The step's declared `env`. What `${NAME}` read is masked in the handler's output and errors. */
  env: Record<string, string>;
  /** The step's `workdir`, absolute. */
  workdir: string;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the blueprint decides the arguments, so each handler states its own type
export type HandlerFunction = (args: any, ctx: HandlerContext) => unknown;

export interface HandlerDefinition {
  run: HandlerFunction;
  /** It has no side effects, so it may run as a local activity, and more than once. */
  readOnly?: boolean;
  /** A JSON Schema for its arguments. With one, reason steps can use it as a tool. */
  schema?: JsonObject;
  description?: string;
}

export type Handler = HandlerFunction | HandlerDefinition;
export type Handlers = Record<string, Handler>;

/** Throws on anything that is not a handler, naming it. */
export function defineHandlers(handlers: Handlers): Map<string, HandlerDefinition> {
  return new Map(
    Object.entries(handlers).map(([name, handler]) => {
      const definition = typeof handler === 'function' ? { run: handler } : handler;
      if (typeof (definition as Partial<HandlerDefinition> | null)?.run !== 'function') {
        throw new TypeError(`Handler "${name}" must be a function, or an object with a run function.`);
      }
      return [name, definition];
    }),
  );
}

export function handlerContext(task: Task, { env, workdir }: Setting, signal: AbortSignal, log: Log): HandlerContext {
  const { sagaId, row: rowId, seq: forwardSeq, attempt, key: idempotencyKey } = task;
  return { sagaId, rowId, forwardSeq, attempt, idempotencyKey, signal, log, env, workdir };
}

export async function runHandler(
  { run }: HandlerDefinition,
  job: HandlerJob,
  context: HandlerContext,
  mask: Mask,
): Promise<Outcome & { kind: 'completed' | 'failed' }> {
  let returned: unknown;
  try {
    returned = await run(job.arguments, context);
  } catch (thrown) {
    return { kind: 'failed', effect: 'none', error: sagaError('STEP_FAILED', mask.text(messageOf(thrown))) };
  }
  try {
    return {
      kind: 'completed',
      output: mask.json(JSON.parse(JSON.stringify(returned === undefined ? {} : returned)) as Json),
    };
  } catch (thrown) {
    const error = sagaError('OUTPUT_INVALID', `the handler's output is not JSON: ${mask.text(messageOf(thrown))}`);
    return { kind: 'failed', effect: 'refused', error };
  }
}
