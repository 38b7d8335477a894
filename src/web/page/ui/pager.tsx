import { ChevronFirst, ChevronLast, ChevronLeft, ChevronRight, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { number } from '../format';

interface Paging {
  from: number;
  size: number;
  total: number;
  /** The index that the person went to, if they went anywhere. */
  chosen: number | undefined;
  choose: (index: number | undefined) => void;
}

/** A window on `total` things. It follows the `leading` one until the person turns a page. */
export function usePaging(total: number, size: number, leading: number): Paging {
  const [chosen, choose] = useState<number>();
  const index = Math.max(0, Math.min(chosen ?? leading, total - 1));
  return { from: index - (index % size), size, total, chosen, choose };
}

interface PagerProps {
  paging: Paging;
  noun: string;
  /** What the first thing is called: iterations count from 1, and rows from 0. */
  base: 0 | 1;
}

export function Pager({ paging: { from, size, total, chosen, choose }, noun, base }: PagerProps): ReactNode {
  if (total <= size) return null;
  const end = Math.min(from + size, total);
  const turn = (label: string, Icon: LucideIcon, to: number, can: boolean): ReactNode => (
    <button type="button" className="quiet" aria-label={label} aria-disabled={!can} onClick={() => can && choose(to)}>
      <Icon />
    </button>
  );
  return (
    <form
      className="pager"
      onSubmit={(event) => {
        event.preventDefault();
        choose(Number(new FormData(event.currentTarget).get('to')) - base);
      }}
    >
      <span>
        {number(from + base)}–{number(end - 1 + base)} of {number(total)} {noun}s
      </span>
      {chosen !== undefined && (
        <button type="button" className="quiet" onClick={() => choose(undefined)}>
          Follow
        </button>
      )}
      <input
        name="to"
        type="number"
        required
        min={base}
        max={total - 1 + base}
        placeholder="Go to"
        aria-label={`Go to ${noun}`}
      />
      {turn(`First ${noun}s`, ChevronFirst, 0, from > 0)}
      {turn(`Earlier ${noun}s`, ChevronLeft, from - size, from > 0)}
      {turn(`Later ${noun}s`, ChevronRight, end, end < total)}
      {turn(`Last ${noun}s`, ChevronLast, total - 1, end < total)}
    </form>
  );
}
