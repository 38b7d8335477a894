import { createContext, use, type Context } from 'react';

/** A context, and a hook for the components that are only ever drawn inside it. */
export function provided<T>(): [Context<T | undefined>, () => T] {
  const context = createContext<T | undefined>(undefined);
  function useProvided(): T {
    const value = use(context);
    if (value === undefined) throw new Error('A component was drawn outside its provider.');
    return value;
  }
  return [context, useProvided];
}
