// Templates suggest names too, so the wording lives below both.
export { listOf, nearest, quote, suggest } from '../expr/wording';
