import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';

interface FoldProps {
  className: string;
  summary: ReactNode;
  /** Buttons beside the summary. */
  actions?: ReactNode;
  /** It opens when this becomes true, and only the person closes it, so that nothing vanishes as they read. */
  wanted?: boolean;
  children: ReactNode;
}

/** Its children are not drawn, and load nothing, until it is open. */
export function Fold({ className, summary, actions, wanted = false, children }: FoldProps): ReactNode {
  const [chosen, choose] = useState<boolean>();
  if (chosen === undefined && wanted) choose(true);
  const open = chosen ?? false;
  return (
    <div className={`fold ${className}`}>
      <div className="fold-head">
        <button type="button" className="line" aria-expanded={open} onClick={() => choose(!open)}>
          <ChevronRight className="chevron" />
          {summary}
        </button>
        {actions}
      </div>
      {open && <div className="fold-body">{children}</div>}
    </div>
  );
}
