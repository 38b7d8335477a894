import type { Usage } from '../../plan';

export function number(value: number): string {
  return value.toLocaleString('en');
}

export function plural(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function duration(milliseconds: number): string {
  const ms = Math.max(0, Math.round(milliseconds));
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (ms < 1000) return `${ms} ms`;
  if (seconds < 10) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export function relative(time: number, now: number): string {
  const unit = UNITS.find(([, ms]) => Math.abs(time - now) >= ms);
  if (unit) return RELATIVE.format(Math.round((time - now) / unit[1]), unit[0]).replace('.', '');
  // The two clocks may differ by a little.
  return time - now > 5000 ? 'in under a minute' : 'just now';
}

export function absolute(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' });
}

export function tokens({ input_tokens, output_tokens }: Usage): string {
  return plural(input_tokens + output_tokens, 'token');
}

/** Where the price is unknown, the tokens stand for it. */
export function cost(usage: Usage): string {
  const { cost_usd } = usage;
  if (cost_usd === null) return tokens(usage);
  if (cost_usd > 0 && cost_usd < 0.0001) return '<$0.0001';
  return `$${cost_usd.toFixed(cost_usd > 0 && cost_usd < 0.1 ? 4 : 2)}`;
}
