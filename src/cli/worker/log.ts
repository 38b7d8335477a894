import type { LogEntry } from '@temporalio/worker';
import { messageOf } from '../../plan';
import { jsonText, note } from '../output';
import { dotted, oneLine } from '../views/format';
import { styled, type Style } from '../text';

/** Whoever holds a task token can complete that task. */
const SECRET_FIELDS = ['taskToken'];

function timeOf({ timestampNanos }: LogEntry): Date {
  return new Date(Number(timestampNanos / 1_000_000n));
}

function plain(key: string, value: unknown): unknown {
  if (SECRET_FIELDS.includes(key)) return undefined;
  if (typeof value === 'bigint') return String(value);
  return value instanceof Error ? { name: value.name, message: value.message, stack: value.stack } : value;
}

/** One line of JSON. Fields cannot displace the time, the level or the message. */
export function logJson(entry: LogEntry): void {
  const head = { time: timeOf(entry).toISOString(), level: entry.level.toLowerCase(), message: entry.message };
  let record: unknown;
  try {
    record = JSON.parse(JSON.stringify({ ...head, ...entry.meta, ...head }, plain));
  } catch (thrown) {
    const { sagaId, rowId } = (entry.meta ?? {}) as Record<string, unknown>;
    record = { ...head, sagaId, rowId, fieldsError: messageOf(thrown) };
  }
  process.stderr.write(`${jsonText(record)}\n`);
}

const STYLES: Record<LogEntry['level'], Style> = {
  TRACE: 'dim',
  DEBUG: 'dim',
  INFO: 'cyan',
  WARN: 'yellow',
  ERROR: 'red',
};

/** What the SDK says of its own routine. A saga's end is logged in our words as well. */
function isChatter({ level, message, meta }: LogEntry): boolean {
  return meta?.sdkComponent === 'worker' && (level === 'INFO' || message === 'Workflow failed');
}

export function logText(entry: LogEntry): void {
  if (isChatter(entry)) return;
  const { sagaId, rowId, status, cause, error = cause } = (entry.meta ?? {}) as Partial<Record<string, string>>;
  note([
    styled('dim', timeOf(entry).toTimeString().slice(0, 9)),
    styled(STYLES[entry.level], entry.level.toLowerCase().padEnd(6)),
    dotted(
      [sagaId, rowId, entry.message, status, error !== undefined && messageOf(error)].map(
        (part) => part && oneLine(part, 500),
      ),
    ),
  ]);
}

/** Leaves out what the progress of `run` shows anyway. */
export function logBesideProgress(entry: LogEntry): void {
  if (entry.meta?.sdkComponent !== 'workflow' && entry.message !== 'Row failed') logText(entry);
}
