export type { Handler, HandlerContext, HandlerDefinition, Handlers, Model, Notify } from '../../activities';
export { SetupError } from './errors';
export { SagaPlugin, type SagaPluginOptions } from './plugin';
