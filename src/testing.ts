export { BlueprintError } from './blueprint';
export type { Decisions, ScriptedDecision } from './simulator/decisions';
export { SimulationError } from './simulator/error';
export type { OutcomeFunction, Outcomes, ScriptedCall, ScriptedOutcome } from './simulator/outcomes';
export type { LogLine } from './simulator/performer';
export { simulate, type SimulateOptions, type Simulation } from './simulator/simulate';
