import type { FilterFunction, JSONPathQuery } from 'json-p3';
import type { Json } from '../../plan';
import { lazy } from '../memo';
import { Meter, textCost } from '../meter';
import { testRegex } from '../regex';
import { library } from './parse';

/** That of the query now running. Filter functions are registered once, and cannot be handed it. */
let meter = new Meter();

const environment = lazy(() => {
  const { JSONPathEnvironment, FunctionExpressionType: Type } = library();
  const regexFunction = (extent: 'whole' | 'part'): FilterFunction => ({
    argTypes: [Type.ValueType, Type.ValueType],
    returnType: Type.LogicalType,
    call: (text: unknown, pattern: unknown) =>
      typeof text === 'string' && typeof pattern === 'string' && testRegex(pattern, text, extent, meter),
  });
  const created = new JSONPathEnvironment({ maxRecursionDepth: 100 });
  created.functionRegister.set('match', regexFunction('whole')).set('search', regexFunction('part'));
  return created;
});

const LONGEST_QUERY = 1000;

export function compileQuery(source: string): JSONPathQuery {
  if (source.length > LONGEST_QUERY) throw new Error(`it is longer than ${LONGEST_QUERY} characters`);
  return environment().compile(source);
}

/** The library has no limit of its own, so it is shown the data through proxies that charge for each read. */
export function runQuery(query: JSONPathQuery, sourceLength: number, root: Json): Json[] {
  meter = new Meter();
  // A longer filter does more with each value that it reads.
  const readCost = 4 + Math.floor(sourceLength / 8);
  const proxies = new Map<object, Json>();
  const originals = new Map<unknown, Json>();
  const handler: ProxyHandler<object> = {
    get(target, key) {
      const value = Reflect.get(target, key) as Json;
      meter.spend(readCost + (typeof value === 'string' ? textCost(value.length) : 0));
      return watch(value);
    },
    ownKeys(target) {
      const keys = Reflect.ownKeys(target);
      meter.spend(readCost * keys.length);
      return keys;
    },
  };

  function watch(value: Json): Json {
    if (typeof value !== 'object' || value === null) return value;
    let proxy = proxies.get(value);
    if (!proxy) {
      // A proxy may not stand in for the fields of a frozen object, so it wraps a copy.
      proxy = new Proxy(Array.isArray(value) ? [...value] : { ...value }, handler) as Json;
      proxies.set(value, proxy);
      originals.set(proxy, value);
    }
    return proxy;
  }

  return Array.from(query.lazyQuery(watch(root)), ({ value }) => {
    const original = originals.get(value);
    // One large value may be selected many times over.
    if (original) meter.spend(textCost(JSON.stringify(original).length));
    return original ?? (value as Json);
  });
}
