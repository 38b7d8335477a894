export { fromBytes, split, toBytes } from './bytes';
export { ignore, openParcel, readChunk, releaseChunk, writeChunks } from './chunks';
export { closingOf } from './epilogue';
export { pullParts } from './parts';
export { hasSearchAttributes, literal, livePollers, OPEN_SAGAS, SAGAS } from './visibility';
