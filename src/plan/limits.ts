export const KiB = 1024;
export const MiB = 1024 * KiB;

export const LIMITS = {
  iterations: 999,
  bodySteps: 99,
  topLevelSteps: 999,
  /** A blueprint with the files that it names. */
  blueprintBytes: MiB,
  /** The Plan as JSON, after anchors are expanded. It must fit one Temporal payload. */
  planBytes: 1.5 * MiB,
  /** The input, one row's arguments, and one row's output. */
  valueBytes: MiB,
  /** Each of stdout and stderr. */
  streamBytes: 256 * KiB,
  /** Results that later steps still read. */
  resultBytes: 8 * MiB,
  /** The conversations of all reason steps that are open at once. */
  conversationBytes: 12 * MiB,
  messageLength: 2000,
} as const;

export const DEFAULTS = {
  taskQueue: 'sagaloop',
  timeoutSeconds: 600,
  maxParallel: 4,
  maxTurns: 30,
  undoAttempts: 5,
  backoffSeconds: 1,
  graceSeconds: 30,
  revisions: 3,
} as const;
