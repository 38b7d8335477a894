/** The worker is set up in a way that could not run its blueprints. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}
