import { randomUUID } from 'node:crypto';
import { WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import {
  bareSummary,
  byteSize,
  DEFAULTS,
  LIMITS,
  QUERIES,
  WORKFLOWS,
  type BlueprintListing,
  type GateSummary,
  type Json,
  type RecoveryOp,
  type RecoveryPreview,
  type SagaMemo,
  type SagaState,
  type SagaView,
  type StartRequest,
} from '../plan';
import { isNative } from './connection';
import { refused, SagaClientError } from './errors';
import { Lister, type ListOptions, type SagaListing } from './list';
import { Reader } from './reader';
import { Remote } from './remote';
import { decide, payloadOf, preview, recover, type By } from './requests';
import type { Snapshot } from './snapshot';
import { watch } from './watch';

export interface StartOptions {
  /** By default, the blueprint's name and a random suffix. */
  id?: string;
  /** By default, the highest. */
  version?: string;
  input?: Json;
  startedBy?: string;
  /** Allows the id of a saga that has closed. Otherwise a start that is sent twice cannot run twice. */
  reuseId?: boolean;
}

export type OpenGate = GateSummary & { saga: string; blueprint: string };

/** Starts sagas, reads them, and decides on them. What is refused throws a `SagaClientError`. */
export class SagaClient {
  private readonly taskQueue: string;
  private readonly reader: Reader;
  private readonly lister: Lister;

  constructor(
    private readonly client: Client,
    { taskQueue = DEFAULTS.taskQueue }: { taskQueue?: string } = {},
  ) {
    this.taskQueue = taskQueue;
    this.reader = new Reader(client);
    this.lister = new Lister(client);
  }

  /** Gives the saga's id as soon as Temporal has the start. No worker need be running. */
  async start(blueprint: string, options: StartOptions = {}): Promise<string> {
    const { id, version, input, startedBy, reuseId } = options;
    const bytes = byteSize(input);
    if (bytes > LIMITS.valueBytes) {
      throw new SagaClientError('INVALID_INPUT', `The input is ${bytes} bytes, and the limit is 1 MiB.`);
    }
    const workflowId = id ?? `${blueprint}-${randomUUID().replaceAll('-', '').slice(-12)}`;
    const request: StartRequest = { blueprint, version, input, started_by: startedBy };
    const memo = { sagaloop: bareSummary(blueprint) } satisfies SagaMemo;
    try {
      await this.client.workflow.start(WORKFLOWS.saga, {
        workflowId,
        taskQueue: this.taskQueue,
        args: [request],
        memo,
        workflowIdReusePolicy: reuseId ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE',
        // Only a worker's own connection can hand it the first task directly.
        requestEagerStart: isNative(this.client),
      });
    } catch (thrown) {
      if (!(thrown instanceof WorkflowExecutionAlreadyStartedError)) throw thrown;
      if (!reuseId && (await this.neverBegan(workflowId))) return this.start(blueprint, { ...options, reuseId: true });
      throw new SagaClientError('ALREADY_STARTED', `A saga with the id "${workflowId}" has been started already.`);
    }
    return workflowId;
  }

  /** A start that was turned away does not use up its id. */
  private async neverBegan(id: string): Promise<boolean> {
    const at = await this.remote(id)
      .locate()
      .catch(() => undefined);
    return at?.open === false && (at.summary.code === 'INVALID_INPUT' || at.summary.code === 'UNKNOWN_BLUEPRINT');
  }

  /** Waits until a worker has taken the start, and throws if it refused the blueprint's name or the input. */
  async accepted(id: string): Promise<SagaState> {
    const state = await this.state(id);
    const { error } = state;
    if (state.revision === 0 && (error?.code === 'INVALID_INPUT' || error?.code === 'UNKNOWN_BLUEPRINT')) {
      throw new SagaClientError(error.code, `The saga did not start: ${error.message}`);
    }
    return state;
  }

  /** What the workers serve. */
  blueprints(): Promise<BlueprintListing[]> {
    const { taskQueue } = this;
    const workflowId = `sagaloop-catalog-${randomUUID()}`;
    return new Remote(this.client, workflowId).askWorker(taskQueue, () =>
      this.client.workflow.execute<() => Promise<BlueprintListing[]>>(WORKFLOWS.catalog, {
        workflowId,
        taskQueue,
        workflowExecutionTimeout: '1m',
      }),
    );
  }

  async state(id: string): Promise<SagaState> {
    const remote = this.remote(id);
    const at = await remote.locate();
    const live = async (): Promise<SagaState | null> => {
      const state = await remote.query<SagaState>(undefined, QUERIES.state);
      return state.revision > 0 || state.error ? state : null;
    };
    const state = await remote.ask(
      at,
      live,
      async (closed) => (await this.reader.readClosed(remote, at, closed)).state,
    );
    return state.gates.some(({ truncated }) => truncated) ? (await this.open(id)).state : state;
  }

  /** The saga as it is now, to read a few rows at a time. */
  async open(id: string): Promise<Snapshot> {
    const remote = this.remote(id);
    return this.reader.read(remote, await remote.locate());
  }

  /** The saga with every row. */
  async show(id: string): Promise<SagaView> {
    return (await this.open(id)).view();
  }

  /** Waits until the saga closes, however it ends. */
  async result(id: string): Promise<SagaState> {
    const remote = this.remote(id);
    const { ending } = await remote.closed();
    return ending?.record.state ?? this.state(id);
  }

  /** Gives the saga at once, and again when it has changed. The last is the closed saga, unless `signal` aborts. */
  watch(id: string, { signal }: { signal?: AbortSignal } = {}): AsyncIterable<Snapshot> {
    return watch(this.client, id, this.reader, signal);
  }

  /** Open sagas first, and then the most recently closed. Temporal's lists lag by a moment. */
  list(options: ListOptions = {}): AsyncIterable<SagaListing> {
    return this.lister.list(options);
  }

  /** All that waits on a person. */
  async *gates(): AsyncIterable<OpenGate> {
    for await (const { id, blueprint, gates, gate_count } of this.lister.open()) {
      const all = gate_count > gates.length ? (await this.state(id)).gates : gates;
      for (const { row, gate_id, kind, message, approvers, opened_at, expires_at } of all) {
        yield { saga: id, blueprint, row, gate_id, kind, message, approvers, opened_at, expires_at };
      }
    }
  }

  /** At a review, `output` replaces the model's. */
  approve(id: string, row: string, by: By & { output?: Json }): Promise<void> {
    return decide(this.remote(id), 'approve', payloadOf(row, by));
  }

  reject(id: string, row: string, by: By): Promise<void> {
    return decide(this.remote(id), 'reject', payloadOf(row, by));
  }

  answer(id: string, row: string, by: By & { text: string }): Promise<void> {
    return decide(this.remote(id), 'answer', payloadOf(row, by));
  }

  revise(id: string, row: string, by: By & { guidance: string }): Promise<void> {
    return decide(this.remote(id), 'revise', payloadOf(row, by));
  }

  skipUndo(id: string, row: string, by: By & { reason: string }): Promise<void> {
    return decide(this.remote(id), 'skip_undo', payloadOf(row, by));
  }

  /** `row` is a step, an iteration or a loop, or a row whose undo has failed. */
  retry(id: string, row: string, by: By): Promise<void> {
    return recover(this.client, this.remote(id), 'retry', payloadOf(row, by));
  }

  resume(id: string, by: By): Promise<void> {
    return recover(this.client, this.remote(id), 'resume', payloadOf(undefined, by));
  }

  /** What a resume or a retry would undo and repeat. It changes nothing. */
  preview(id: string, { op, row }: { op: RecoveryOp; row?: string }): Promise<RecoveryPreview> {
    return preview(this.remote(id), op, row);
  }

  /** Stops the saga and undoes it. Resolves once Temporal has the request. */
  async cancel(id: string): Promise<void> {
    const { open } = await this.remote(id).locate();
    if (!open) throw refused(`the saga has closed as ${(await this.state(id)).status}`);
    await this.client.workflow.getHandle(id).cancel();
  }

  private remote(id: string): Remote {
    return new Remote(this.client, id);
  }
}
