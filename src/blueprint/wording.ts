export { listOf, nearest, quote, suggest } from '../expr/wording';
