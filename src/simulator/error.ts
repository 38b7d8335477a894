/** The simulation cannot go on as it was set up. A saga that fails is a result, and never one of these. */
export class SimulationError extends Error {
  override name = 'SimulationError';
}
