export { saga } from './saga';
export { sagaloopCatalog, sagaloopChunk, sagaloopNotice } from './support';
