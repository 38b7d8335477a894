/** A failure that the user can mend, so it is shown with no stack trace. */
export class CliError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly exitCode: 1 | 2,
    /** More fields for the `--json` output. */
    readonly details: object = {},
  ) {
    super(message);
  }
}

/** Bad usage, blueprint or input: exit 2. */
export function badUsage(message: string, code = 'BAD_USAGE'): CliError {
  return new CliError(code, message, 2);
}

export function declined(): CliError {
  return new CliError('DECLINED', 'Not confirmed, so nothing has changed.', 1);
}
