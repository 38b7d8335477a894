export { cacheFolder, findTemporal } from './binary';
export { hasEmbeddedServer, SERVER_TUNING, startEmbeddedServer, type EmbeddedServerOptions } from './server';
