const CAPACITY = 2000;

export function cached<T>(compile: (source: string) => T): (source: string) => T {
  const known = new Map<string, T>();
  return (source) => {
    const compiled = known.get(source) ?? compile(source);
    if (known.size >= CAPACITY) known.clear();
    known.set(source, compiled);
    return compiled;
  };
}
