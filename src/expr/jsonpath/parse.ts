import type * as P3 from 'json-p3';
import type { Segment } from '../analysis';
import { lazy } from '../memo';

// eslint-disable-next-line @typescript-eslint/no-require-imports -- most paths are plain, and need no library
export const library = lazy(() => require('json-p3') as typeof P3);

const PLAIN_SEGMENT = /\.([A-Za-z_][\w-]*)|\[(0|-?[1-9]\d{0,8})\]|\['([\w .-]*)'\]|\["([\w .-]*)"\]/gy;

/** The segments of a path made only of simple names and indexes. Undefined for any other. */
export function parsePlain(source: string): Segment[] | undefined {
  if (!source.startsWith('$')) return undefined;
  let end = 1;
  const segments = [...source.slice(1).matchAll(PLAIN_SEGMENT)].map(([text, name, index, single, double]): Segment => {
    const start = end;
    end += text.length;
    return { key: name ?? single ?? double ?? Number(index), span: [name === undefined ? start : start + 1, end] };
  });
  return end === source.length ? segments : undefined;
}

/** The segments of a query, up to the first that may select more than one value. */
export function leadingSegments({ segments }: P3.JSONPathQuery): Segment[] {
  const { JSONPathQuery, jsonpath } = library();
  const leading: Segment[] = [];
  for (const segment of segments) {
    if (!new JSONPathQuery(segment.environment, [segment]).singularQuery()) break;
    const selector = segment.selectors[0] as P3.jsonpath.selectors.NameSelector | P3.jsonpath.selectors.IndexSelector;
    const { index, value } = selector.token;
    const key = selector instanceof jsonpath.selectors.NameSelector ? selector.name : selector.index;
    leading.push({ key, span: [index, index + value.length] });
  }
  return leading;
}
