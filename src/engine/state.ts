import type {
  Call,
  Decision,
  Entry,
  GateKind,
  Inheritance,
  Json,
  Plan,
  Position,
  Receipt,
  Refusal,
  SagaError,
  StoredRow,
  Usage,
} from '../plan';

/** What a saga is told once, when it starts. */
export interface Identity {
  id: string;
  /** Unique to this saga, even among those that reuse an id. Idempotency keys are made from it. */
  traceId: string;
  startedBy: string | null;
  input: Json;
  workdir: string;
  /** The handlers that have no side effects. */
  readOnly: string[];
}

/**
 * running ─▶ stopping ─▶ undoing ─▶ ended
 *    ▲          └─▶ paused ─┘         │
 *    └── rewinding ◀──┴───────────────┘
 */
export type Phase = 'running' | 'stopping' | 'paused' | 'undoing' | 'rewinding' | 'ended';

/** All that the engine knows of a saga. It is plain JSON. */
export interface State extends Identity {
  phase: Phase;
  revision: number;
  startedAt: number;
  endedAt?: number;
  error?: SagaError;
  /** Running work has been told to stop, not left to finish. */
  interrupted?: boolean;
  cancelled?: boolean;
  /** An undo has come due since the saga last went forward. */
  compensated?: boolean;
  usage?: Usage;

  nodes: Progress[];
  /** Every node before this one has finished. */
  cursor: number;
  /** Nodes before this one are skipped. */
  skipTo: number;
  /** What to look at next: the saga, a node, or one iteration of a node. */
  agenda: ([] | [node: number] | [node: number, index: number])[];
  timers: Timer[];
  nextSeq: number;
  /** Numbers tickets, gates and notices. */
  serial: number;
  nextPage: number;

  /** The rows that have begun and are not sealed. A minted row that has not begun is only a number in its lane. */
  rows: Record<number, StoredRow>;
  pages: Page[];
  /** The page that has been asked for. */
  reading?: number;
  bytes: { open: number; settled: number; results: number; conversations: number };
  efforts: Record<number, Effort>;
  /** How many efforts there are. */
  busy: number;
  /** The rows whose work has ignored its stop signal past the grace period. */
  overdue: number[];

  /** The unsealed rows that are owed an undo, ascending. */
  owed: number[];
  /** Those of them that are superseded. They are undone before anything else begins. */
  doomed: number[];
  /** The row whose undo is running, or has failed. */
  undoing?: number;
  rewind?: Rewind;

  gates: OpenGate[];
  /** The rows and loops that have ever had a gate. */
  gated: Record<string, true>;
  receipts: [requestId: string, Receipt][];
  refused: Refusal[];
  recoveries: Decision[];
}

export interface Progress {
  status: 'pending' | 'ready' | 'running' | 'done' | 'skipped' | 'exhausted';
  /** For each iteration, a `Mark` for each step that has settled. Recovery is planned from these alone. */
  marks: string[];
  /** For each iteration, the `seq` of its first row. */
  starts: number[];
  /** For an iteration that was minted again from part of the way through, where each such minting began. */
  remints?: Record<number, { seq: number; step: number }[]>;
  /** For each iteration that is minted and unfinished, its first row that has not begun. The rest follow on. */
  lanes: Record<number, { seq: number; step: number }>;
  /** For an iteration whose next row is one of unknown outcome that runs again, that row. */
  revived?: Record<number, number>;
  /** By row id. */
  legacies?: Record<string, Legacy>;
  /** The results that something still reads. */
  results: Record<number, { output: Json; facts?: Json; bytes: number }>;
  /** In a foreach: the length of the list, the first item not yet started, and how many are under way. */
  window?: { total: number; next: number; open: number };
  approved?: boolean;
  /** The loop's interval has passed. */
  rested?: boolean;
  /** Where one of its gates skipped to. */
  jump?: number;
  usage?: Usage;
  decisions?: Decision[];
}

/** A row's work, or its undo, from the first attempt to the last. */
export interface Effort {
  seq: number;
  undo: boolean;
  /** Set while a task is out. */
  ticket?: number;
  since: number;
  /** The time that this attempt has used, over all its moves. */
  spentMs: number;
  failures: number;
  crashes: number;
  /** When a worker first lacked what the task needs. */
  lackingSince?: number;
  /** The last task did not get through, so the next should be offered to every worker. */
  anywhere?: boolean;
  conversation?: { entries: Entry[]; bytes: number; next: 'model' | 'tool' };
}

export type Timer = { at: number } & (
  | { kind: 'effort'; seq: number }
  | { kind: 'gate'; id: string }
  | { kind: 'interval'; node: number }
  | { kind: 'wall' }
  | { kind: 'breath' }
);

export interface OpenGate {
  id: string;
  serial: number;
  kind: GateKind;
  /** A row's id, or a loop's. */
  row: string;
  node: number;
  /** Unset at a loop's own gate. */
  seq?: number;
  message?: string;
  openedAt: number;
  expiresAt?: number;
  approvals: string[];
  /** The row has had no gate before, so a decision need not carry the id. */
  first: boolean;
  answer?: string;
}

/** What is left to the next row in this place. */
export interface Legacy extends Position, Pick<Inheritance, 'answer' | 'guidance' | 'keySeq'> {
  /** What people approved. The approval passes on only to a row that would run exactly this. */
  approvedCall?: Call;
}

/** Rows that have left the state for the archive. */
export interface Page {
  id: number;
  first: number;
  last: number;
  /** The highest row that is owed an undo, and the highest doomed one; else -1. */
  owed: number;
  doomed: number;
  /** How many rows are doomed, and as many of the highest as the `state` query lists. They have no marks to tell of them. */
  doomedCount: number;
  doomedRows: (Position & { seq: number })[];
}

/** What a recovery resets of one node. */
export interface Cut {
  /** For each iteration, the first step that is reset. Later iterations are reset whole. */
  from: number[];
  /** The iterations that go on from where they stopped, with nothing before that point reset. */
  resumed: number[];
  /** The loop's own approval has lapsed. */
  asksAgain: boolean;
  /** From here on, the rows are reset because a retry asks for it. */
  retried?: Omit<Position, 'node'>;
}

/** By node. One that is kept whole has none. */
export type Cuts = Record<number, Cut>;

export interface Rewind {
  cuts: Cuts;
  /** The pages not yet gone through. */
  pages: number[];
}

export function wallTimers({ budget }: Plan, now: number): Timer[] {
  return budget?.wallSeconds === undefined ? [] : [{ kind: 'wall', at: now + budget.wallSeconds * 1000 }];
}

export function newProgress(): Progress {
  return { status: 'pending', marks: [], starts: [], lanes: {}, results: {} };
}

export function createState(plan: Plan, identity: Identity, now: number): State {
  return {
    ...identity,
    phase: 'running',
    revision: 0,
    startedAt: now,
    nodes: plan.nodes.map(newProgress),
    cursor: 0,
    skipTo: 0,
    agenda: [[]],
    timers: wallTimers(plan, now),
    nextSeq: 0,
    serial: 0,
    nextPage: 0,
    rows: {},
    pages: [],
    bytes: { open: 0, settled: 0, results: 0, conversations: 0 },
    efforts: {},
    busy: 0,
    overdue: [],
    owed: [],
    doomed: [],
    gates: [],
    gated: {},
    receipts: [],
    refused: [],
    recoveries: [],
  };
}

/** Why this plan cannot start for this person, if it cannot. */
export function startProblem(plan: Plan, startedBy: string | null): string | undefined {
  if (startedBy?.trim()) return undefined;
  const guarded = plan.nodes.find(({ loop, body }) =>
    [loop?.approval, ...body.flatMap((step) => [step.approval, step.review, step.answerers])].some(
      (rules) => rules?.preventSelfApproval,
    ),
  );
  return guarded && `"${guarded.id}" prevents self-approval, so the start must say who it is from in started_by`;
}
