export { findTemporal } from './binary';
export { cacheFolder } from './cache';
export { hasEmbeddedServer, SERVER_TUNING, startEmbeddedServer, type EmbeddedServerOptions } from './server';
