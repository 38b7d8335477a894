import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone } from './status';
import { Text } from './text';

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <div className="notice" data-tone={tone} role="alert">
      <CircleAlert />
      <div>{children}</div>
    </div>
  );
}

export function Trouble({ error }: { error: { message: string } | null }): ReactNode {
  return (
    error && (
      <Notice tone="failed">
        <Text>{error.message}</Text>
      </Notice>
    )
  );
}

export function Loading(): ReactNode {
  return (
    <p className="loading">
      <LoaderCircle className="spin" /> Loading
    </p>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  level?: 'h1' | 'h2';
  children: ReactNode;
}

export function Empty({ icon: Icon, title, level: Heading = 'h2', children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <Heading>{title}</Heading>
      <p>{children}</p>
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null };
  children: (data: T) => ReactNode;
}

/** What was last read stays in view when a later read fails. */
export function Loaded<T>({ query: { data, error }, children }: LoadedProps<T>): ReactNode {
  return (
    <>
      <Trouble error={error} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
