import type { ReactNode } from 'react';

/** Controls, and the characters that hide or reorder text. Joiners are left, since scripts and emoji need them. */
const UNSEEN = /((?![\n\t\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;

/** Text that others wrote. What would not be seen is spelt out, so that a gate cannot show one thing and run another. */
export function Text({ children }: { children: string }): ReactNode {
  return children.split(UNSEEN).map((part, at) =>
    at % 2 === 0 ? (
      part
    ) : (
      <span key={at} className="unseen">
        U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}
      </span>
    ),
  );
}
