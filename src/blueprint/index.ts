export { checkInput } from '../expr/schema';
export { formatProblems } from './format';
export { loadBlueprint, loadBlueprints, parseBlueprint, type Loaded } from './load';
export { BlueprintError, type Problem, type ProblemCode } from './problem';
export { blueprintJsonSchema } from './syntax/blueprint';
export { compareVersions } from './version';
