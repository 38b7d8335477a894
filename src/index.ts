export {
  BlueprintError,
  blueprintJsonSchema,
  formatProblems,
  loadBlueprint,
  parseBlueprint,
  type Problem,
} from './blueprint';
export * from './client';
export type { Plan } from './plan';
export * from './worker';
