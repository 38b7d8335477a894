import { useEffect, useState, type ReactNode } from 'react';
import { absolute, duration, relative } from '../format';

/** The time, which moves on at the given interval, or stands still without one. */
export function useNow(intervalMs?: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (intervalMs === undefined) return undefined;
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return now;
}

export function When({ time }: { time: string }): ReactNode {
  const now = useNow(5000);
  return (
    <time dateTime={time} title={absolute(time)}>
      {relative(Date.parse(time), now)}
    </time>
  );
}

export interface Span {
  started_at: string | null;
  ended_at: string | null;
}

/** How long something took, or has taken so far. */
export function Took({ started_at, ended_at }: Span): ReactNode {
  if (started_at === null) return null;
  const start = Date.parse(started_at);
  return ended_at === null ? <Since start={start} /> : duration(Date.parse(ended_at) - start);
}

function Since({ start }: { start: number }): ReactNode {
  const ms = useNow(1000) - start;
  return ms < 60_000 ? `${Math.max(0, Math.floor(ms / 1000))} s` : duration(ms);
}
