import type { ContentfulStatusCode } from 'hono/utils/http-status';

/** A request that is answered with an error of its own. */
export class Problem extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
