export { findTemporal } from './binary';
export { SERVER_TUNING, startEmbeddedServer, type EmbeddedServer, type EmbeddedServerOptions } from './server';
