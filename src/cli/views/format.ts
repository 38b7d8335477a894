import { clip, isObject, type Json, type RowStatus, type SagaError, type SagaStatus, type Usage } from '../../plan';
import { lines, styled, type Style, type Text } from '../text';

const LOOKS: Record<RowStatus | SagaStatus, [mark: string, style: Style]> = {
  PENDING: ['·', 'dim'],
  RUNNING: ['▸', 'cyan'],
  AWAITING_HUMAN: ['?', 'yellow'],
  PAUSED: ['‖', 'yellow'],
  COMPLETED: ['✓', 'green'],
  SKIPPED: ['-', 'dim'],
  FAILED: ['✗', 'red'],
  COMPENSATING: ['↩', 'magenta'],
  COMPENSATED: ['↩', 'magenta'],
  COMPENSATION_FAILED: ['!', 'red'],
};

export function mark(status: keyof typeof LOOKS): Text {
  const [symbol, style] = LOOKS[status];
  return styled(style, symbol);
}

export function statusText(status: keyof typeof LOOKS): Text {
  return styled(LOOKS[status][1], status);
}

export function errorText({ code, message }: SagaError): Text {
  return styled('red', `${code}: ${message}`);
}

/** Text that cannot leave its line, and so cannot pass for a line of ours. */
export function oneLine(text: string, length = 80): string {
  return clip(
    clip(text, 4 * length)
      .replace(/\s+/g, ' ')
      .trim(),
    length,
  );
}

/** Text of any length, whole, behind a rule that shows where it ends. */
export function quoted(text: string): Text {
  return lines(
    text
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => [styled('dim', '  │ '), line]),
  );
}

/** A heading and its value. Nothing, if the value is empty. */
export function section(heading: string, value: Json): Text {
  if (value === null || value === '' || (isObject(value) && Object.keys(value).length === 0)) return undefined;
  const text = typeof value === 'string' ? value : JSON.stringify(value, undefined, 2);
  return lines([styled('bold', `  ${heading}`), quoted(text)]);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days}d ${hours ?? 0}h`;
  return hours ? `${hours}h ${minutes ?? 0}m` : `${minutes ?? 0}m ${seconds % 60}s`;
}

export interface Span {
  started_at: string | null;
  ended_at: string | null;
}

/** How long it took, or has taken so far. */
export function elapsed({ started_at, ended_at }: Span): string {
  if (started_at === null) return '';
  return duration((ended_at === null ? Date.now() : Date.parse(ended_at)) - Date.parse(started_at));
}

export function ago(time: string): string {
  return `${duration(Math.max(1000, Date.now() - Date.parse(time))).replace(/\.\d/, '')} ago`;
}

export function cost(usage: Usage | null): string {
  if (!usage) return '';
  const tokens = `${(usage.input_tokens + usage.output_tokens).toLocaleString('en')} tokens`;
  return usage.cost_usd === null ? tokens : `$${usage.cost_usd.toFixed(usage.cost_usd < 1 ? 4 : 2)} (${tokens})`;
}

/** The parts that are there, with a dot between each two. */
export function dotted(parts: Text[]): Text {
  return parts.filter(Boolean).map((part, index) => (index === 0 ? part : [styled('dim', ' · '), part]));
}

export function heading(...titles: string[]): Text[] {
  return titles.map((title) => styled('dim', title));
}
