const CAPACITY = 4096;

/** Remembers what each source compiles to. A worker outlives many blueprints, so the oldest is forgotten. */
export function memoBySource<T>(compile: (source: string) => T): (source: string) => T {
  const compiled = new Map<string, T>();
  return (source) => {
    let result = compiled.get(source);
    if (result === undefined) {
      result = compile(source);
      if (compiled.size === CAPACITY) compiled.delete(compiled.keys().next().value as string);
      compiled.set(source, result);
    }
    return result;
  };
}

/** Puts off loading a library: the workflow bundle's modules are evaluated afresh for each saga. */
export function lazy<T>(create: () => T): () => T {
  let created: T | undefined;
  return () => (created ??= create());
}
