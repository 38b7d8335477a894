export { checkInput } from '../expr/schema';
export { formatProblems } from './format';
export { loadBlueprint, loadBlueprints, parseBlueprint } from './load';
export { BlueprintError, type Problem } from './problem';
export { blueprintJsonSchema } from './syntax/blueprint';
export { compareVersions } from './version';
