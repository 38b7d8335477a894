export { Executor, type ExecutorOptions } from './executor';
export type { Handler, HandlerContext, HandlerDefinition, Handlers, Log } from './handler';
export { checkOutput } from './output';
export type { Model } from './reason';
