export * from './agent';
export * from './errors';
export * from './json';
export * from './limits';
export * from './plan';
export * from './script';
export * from './task';
