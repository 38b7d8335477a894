export { cacheFolder, findTemporal } from './binary';
export {
  hasEmbeddedServer,
  SERVER_TUNING,
  startEmbeddedServer,
  type EmbeddedServer,
  type EmbeddedServerOptions,
} from './server';
