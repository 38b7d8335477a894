import { CancellationScope } from '@temporalio/workflow';
import type { RunCommand, Saga } from '../src/engine';
import {
  byteSize,
  MiB,
  sagaError,
  type Entry,
  type Outcome,
  type Parcel,
  type Plan,
  type RunRequest,
  type Seal,
  type Settings,
} from '../src/plan';
import { EVENTS, LOCAL_RESULT_BYTES, TASK_BYTES, type History } from './history';
import type { Shelf } from './shelf';
import { outcomeOfFailure, runForeign, runLocal, runRecorded } from './tasks';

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

/** `next task`: it waits only for the workflow task to end. `later`: for something to land. */
type Launch = 'sent' | 'next task' | 'later';

function widthOf({ nodes, maxParallel = 1 }: Plan): number {
  const widths = nodes.map(({ loop }) => (loop?.mode === 'foreach' ? loop.parallel : 1));
  return widths
    .sort((a, b) => b - a)
    .slice(0, maxParallel)
    .reduce((sum, width) => sum + width, 0);
}

/**
 * Turns the engine's tasks into activities, as fast as the history has room for them. It makes few promises, since the
 * SDK takes a stack trace for each, which costs more than all that the engine does for a step.
 */
export class Dispatcher {
  private waiting: RunCommand[] = [];
  /** The tickets that are out. */
  private readonly flights = new Set<number>();
  /** Holds every task that a cancel may stop, which no undo is. */
  private forward?: CancellationScope;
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
    if (interrupt) {
      this.forward?.cancel();
      this.forward = undefined;
    }
    return withdrawn;
  }

  abandon(ticket: number): void {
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

  private launch(command: RunCommand): Launch {
    const { history } = this.world;
    const seal = this.backlog.spilled[command.ticket];
    if (seal) return this.fetch(command, seal);
    if (!this.isLocal(command)) return this.sendRecorded(command);
    if (!history.chainIsLong() && history.fitsTask(0)) return this.sendLocal(command);
    if (this.chainBreaker !== undefined) return 'next task';
    const launch = this.sendRecorded(command);
    if (launch === 'sent') this.chainBreaker = command.ticket;
    return launch;
  }

  private fetch(command: RunCommand, seal: Seal): Launch {
    const { history, shelf } = this.world;
    if (!this.isIdle() && !history.fitsRun(PAYLOAD_BYTES)) return 'later';
    const land = this.takeOff(command, PAYLOAD_BYTES);
    void shelf.consume<Outcome>({ seal }).then((outcome) => land({ command, outcome }));
    return 'sent';
  }

  private sendLocal(command: RunCommand): Launch {
    if (this.locals >= MAX_PENDING_LOCAL) return 'later';
    const { task, ticket, repeatable } = command;
    const allowance = Math.floor(LOCAL_RESULT_BYTES / Math.min(this.width, MAX_PENDING_LOCAL));
    const land = this.takeOff(command, 0);
    this.locals += 1;
    this.world.history.startLocal();
    runLocal({ task, ticket, allowance, repeatable }).then(
      (result) => land({ command, ...result }),
      () => land({ command, ms: 0 }),
    );
    return 'sent';
  }

  private sendRecorded(command: RunCommand): Launch {
    const { history } = this.world;
    const { task, ticket, repeatable } = command;
    const { job } = task;
    const allowance =
      job.kind === 'activity' ? PAYLOAD_BYTES : Math.min(TASK_BYTES, Math.floor(OUTCOME_BYTES / this.width));
    const request: RunRequest = { task, ticket, allowance, repeatable, thread: this.threadOf(command) };
    const bytes = byteSize(request);
    if (bytes > TASK_BYTES) {
      const error = sagaError('PAYLOAD_TOO_LARGE', `its arguments, environment and schema are ${bytes} bytes together`);
      this.takeOff(command, 0)({ command, outcome: { kind: 'failed', effect: 'none', error } });
      return 'sent';
    }
    if (!this.isIdle() && !history.fitsRun(bytes + allowance)) return 'later';
    if (!history.fitsTask(bytes)) return 'next task';

    const scope = task.undo ? undefined : (this.forward ??= new CancellationScope());
    const answered = history.send(EVENTS.activity, bytes);
    const land = this.takeOff(command, allowance);
    const arrive = (result: Parcel<Outcome>): void => {
      // A task that is cancelled before it is sent is answered by this worker, not by the server.
      if (!scope?.consideredCancelled) answered();
      history.receive(0, byteSize(result));
      land('value' in result ? { command, outcome: result.value } : { command, seal: result.seal });
    };
    const send = (): Promise<Parcel<Outcome>> =>
      job.kind === 'activity'
        ? runForeign(command, job, this.settings.graceMs).then((value) => ({ value }))
        : runRecorded(command, request);
    (scope ? scope.run(send) : send()).then(arrive, (thrown: unknown) => arrive(outcomeOfFailure(thrown)));
    return 'sent';
  }

  /** Holds `room` in the history until the landing. */
  private takeOff({ ticket }: RunCommand, room: number): (landing: Landing) => void {
    const free = this.world.history.reserve(room);
    this.flights.add(ticket);
    return (landing) => {
      free();
      this.world.land(landing);
    };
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
