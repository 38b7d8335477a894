export { Executor, type ExecutorOptions, type Surroundings } from './executor';
export type { Handler, HandlerContext, HandlerDefinition, HandlerFunction, Handlers, Log } from './handler';
export { checkOutput } from './output';
export type { Model } from './reason';
