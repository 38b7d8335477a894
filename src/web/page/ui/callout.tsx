import type { LucideIcon } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { number } from '../format';
import type { Tone } from './status';

interface CalloutProps {
  tone: Tone;
  icon: LucideIcon;
  title: ReactNode;
  subtitle?: ReactNode;
  children: ReactNode;
}

export function Callout({ tone, icon: Icon, title, subtitle, children }: CalloutProps): ReactNode {
  const heading = useId();
  return (
    <section className="card callout" data-tone={tone} aria-labelledby={heading}>
      <header>
        <span className="badge">
          <Icon />
        </span>
        <div>
          <h2 id={heading}>{title}</h2>
          {subtitle}
        </div>
      </header>
      <div className="callout-body">{children}</div>
    </section>
  );
}

const SHOWN_AT_FIRST = 12;

/** `ids` may be only the first of `count`. */
export function RowIds({ label, ids, count }: { label: string; ids: string[]; count: number }): ReactNode {
  const [all, setAll] = useState(false);
  if (count === 0) return null;
  const shown = all ? ids : ids.slice(0, SHOWN_AT_FIRST);
  const rest = `and ${number(count - shown.length)} more`;
  return (
    <div>
      <div className="value-label">
        {label} ({number(count)})
      </div>
      <ol className="chips" aria-label={label}>
        {shown.map((id, at) => (
          <li key={at}>
            <code>{id}</code>
          </li>
        ))}
        {shown.length < count && (
          <li className="muted">
            {shown.length < ids.length ? (
              <button type="button" className="quiet small" onClick={() => setAll(true)}>
                {rest}
              </button>
            ) : (
              rest
            )}
          </li>
        )}
      </ol>
    </div>
  );
}
