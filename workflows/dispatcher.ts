import { CancellationScope } from '@temporalio/workflow';
import type { RunCommand, Saga } from '../src/engine';
import {
  byteSize,
  MiB,
  sagaError,
  type Entry,
  type Outcome,
  type Plan,
  type RunRequest,
  type Seal,
  type Settings,
} from '../src/plan';
import { EVENTS, LOCAL_RESULT_BYTES, TASK_BYTES, type History } from './history';
import type { Shelf } from './shelf';
import { runForeign, runLocal, runRecorded } from './tasks';

/** Temporal refuses a workflow more than 2,000. */
const MAX_PENDING = 500;
const MAX_PENDING_LOCAL = 64;
/** The most that Temporal lets any activity return. */
const PAYLOAD_BYTES = 2 * MiB;
/** Shared among the tasks that may be out at once. A larger outcome waits in the archive until there is room. */
const OUTCOME_BYTES = 24 * MiB;
/** A slower handler would keep signals and queries waiting. */
const LOCAL_MS = 500;

/** What a run hands on to the next. */
export interface Backlog {
  /** The outcomes that wait in the archive, by ticket. */
  spilled: Record<number, Seal>;
  /** The read-only handlers that have proved too slow, or their outputs too large, for a local activity. */
  heavy: string[];
}

/** `ms` is how long a local activity took. Without it, the news came from the server. */
export type Landing = { command: RunCommand; ms?: number } & ({ outcome: Outcome } | { seal?: Seal });

function widthOf({ nodes, maxParallel = 1 }: Plan): number {
  const widths = nodes.map(({ loop }) => (loop?.mode === 'foreach' ? loop.parallel : 1));
  return widths
    .sort((a, b) => b - a)
    .slice(0, maxParallel)
    .reduce((sum, width) => sum + width, 0);
}

/** Turns the engine's tasks into activities, as fast as the history has room for them. */
export class Dispatcher {
  private waiting: RunCommand[] = [];
  private readonly flights = new Map<number, { command: RunCommand; scope: CancellationScope }>();
  private locals = 0;
  /** The recorded activity that ends a long chain of local ones. */
  private chainBreaker?: number;
  /** The last move of each conversation that this run has seen, and how many entries it left. */
  private readonly moves = new Map<number, { ticket: number; entries: number }>();
  private readonly width: number;

  constructor(
    private readonly saga: Saga,
    private readonly settings: Settings,
    readonly backlog: Backlog,
    private readonly world: { history: History; shelf: Shelf; land(landing: Landing): void },
  ) {
    this.width = Math.min(widthOf(saga.plan), MAX_PENDING);
  }

  isIdle(): boolean {
    return this.flights.size === 0;
  }

  add(command: RunCommand): void {
    this.waiting.push(command);
  }

  /** Gives the forward tasks that were never sent. */
  withdraw(interrupt: boolean): RunCommand[] {
    const withdrawn = this.waiting.filter(({ task, ticket }) => !task.undo && !this.backlog.spilled[ticket]);
    this.waiting = this.waiting.filter((command) => !withdrawn.includes(command));
    if (interrupt) for (const { command, scope } of this.flights.values()) if (!command.task.undo) scope.cancel();
    return withdrawn;
  }

  abandon(ticket: number): void {
    this.flights.get(ticket)?.scope.cancel();
    this.flights.delete(ticket);
    this.waiting = this.waiting.filter((command) => command.ticket !== ticket);
  }

  /** Takes note of a landing. It gives the outcome, unless the task has to go out again to get it. */
  receive(landing: Landing): Outcome | undefined {
    const { command, ms } = landing;
    const { task, ticket } = command;
    const { job } = task;
    const wanted = this.flights.delete(ticket);
    if (ms !== undefined) {
      this.world.history.endLocal('outcome' in landing ? byteSize(landing.outcome) : 0, ms / this.locals);
      this.locals -= 1;
      const heavy = ms > LOCAL_MS || !('outcome' in landing);
      if (heavy && job.kind === 'handler' && !this.backlog.heavy.includes(job.name)) this.backlog.heavy.push(job.name);
    }
    if (this.chainBreaker === ticket) this.chainBreaker = undefined;
    if (!wanted) return undefined;
    if (!('outcome' in landing)) {
      if (landing.seal) this.backlog.spilled[ticket] = landing.seal;
      else if (!task.undo && this.saga.state.phase !== 'running') return { kind: 'unstarted' };
      this.waiting.push(command);
      return undefined;
    }
    const { outcome } = landing;
    delete this.backlog.spilled[ticket];
    if (job.kind === 'reason' && outcome.kind === 'moved') {
      this.moves.set(task.seq, { ticket, entries: job.entries + (outcome.entries?.length ?? 0) });
    } else {
      this.moves.delete(task.seq);
    }
    return outcome;
  }

  /** Sends what it can, in order. It says whether the rest waits only for the workflow task to end. */
  dispatch(): boolean {
    for (let command = this.waiting[0]; command && this.flights.size < MAX_PENDING; command = this.waiting[0]) {
      const result = this.launch(command);
      if (result !== 'sent') return result === 'next task';
      this.waiting.shift();
    }
    return false;
  }

  private launch(command: RunCommand): 'sent' | 'next task' | 'later' {
    const { history, shelf } = this.world;
    const { task, ticket, repeatable } = command;
    const { job } = task;
    const seal = this.backlog.spilled[ticket];
    if (seal) {
      if (!this.isIdle() && !history.fitsRun(PAYLOAD_BYTES)) return 'later';
      const fetch = (): Promise<Outcome> => CancellationScope.nonCancellable(() => shelf.consume({ seal }));
      return this.fly(command, PAYLOAD_BYTES, async () => ({ command, outcome: await fetch() }));
    }

    const local = this.isLocal(command);
    if (local && !history.chainIsLong() && history.fitsTask(0)) {
      if (this.locals >= MAX_PENDING_LOCAL) return 'later';
      const allowance = Math.floor(LOCAL_RESULT_BYTES / Math.min(this.width, MAX_PENDING_LOCAL));
      this.locals += 1;
      history.startLocal();
      return this.fly(command, 0, async () => ({
        command,
        ...(await runLocal({ task, ticket, allowance, repeatable })),
      }));
    }
    if (local && this.chainBreaker !== undefined) return 'next task';

    const allowance =
      job.kind === 'activity' ? PAYLOAD_BYTES : Math.min(TASK_BYTES, Math.floor(OUTCOME_BYTES / this.width));
    const request: RunRequest = { task, ticket, allowance, repeatable, thread: this.threadOf(command) };
    const bytes = byteSize(request);
    if (bytes > TASK_BYTES) {
      const error = sagaError('PAYLOAD_TOO_LARGE', `its arguments, environment and schema are ${bytes} bytes together`);
      return this.fly(command, 0, () =>
        Promise.resolve({ command, outcome: { kind: 'failed', effect: 'none', error } }),
      );
    }
    if (!this.isIdle() && !history.fitsRun(bytes + allowance)) return 'later';
    if (!history.fitsTask(bytes)) return 'next task';
    if (local) this.chainBreaker = ticket;
    const answered = history.send(EVENTS.activity, bytes);
    return this.fly(command, allowance, async () => {
      const result =
        job.kind === 'activity'
          ? { value: await runForeign(command, job, this.settings.graceMs) }
          : await runRecorded(command, request);
      // A task that is cancelled before it is sent is answered by this worker, not by the server.
      if (!CancellationScope.current().consideredCancelled) answered();
      history.receive(0, byteSize(result));
      return 'value' in result ? { command, outcome: result.value } : { command, seal: result.seal };
    });
  }

  private fly(command: RunCommand, room: number, work: () => Promise<Landing>): 'sent' {
    const scope = new CancellationScope();
    const free = this.world.history.reserve(room);
    this.flights.set(command.ticket, { command, scope });
    void scope.run(work).then((landing) => {
      free();
      this.world.land(landing);
    });
    return 'sent';
  }

  private isLocal({ task: { job, undo }, taskQueue, anywhere }: RunCommand): boolean {
    if (job.kind !== 'handler' || undo || taskQueue || anywhere) return false;
    return this.settings.readOnly.includes(job.name) && !this.backlog.heavy.includes(job.name);
  }

  private threadOf({ task }: RunCommand): RunRequest['thread'] {
    if (task.job.kind !== 'reason') return undefined;
    const entries: Entry[] = this.saga.state.efforts[task.seq]?.conversation?.entries ?? [];
    const last = this.moves.get(task.seq);
    if (entries.length === 1) return { fresh: entries };
    return last ? { after: last.ticket, fresh: entries.slice(last.entries) } : { fresh: [] };
  }
}
