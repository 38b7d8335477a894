export { fromBytes, split, toBytes } from './bytes';
export { ignore, openParcel, readChunk, releaseChunk, writeChunks } from './chunks';
export { closingOf } from './epilogue';
export { pullParts } from './parts';
export { hasSearchAttributes, livePollers, narrowed, OPEN_SAGAS, SAGAS, summaryOf } from './visibility';
