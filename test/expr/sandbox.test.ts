import { buildSync } from 'esbuild';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { scopeWith } from './fixture';

test('every language works with only the globals of the workflow sandbox, on data from another realm', () => {
  const entry = join(__dirname, '../../src/expr/index.ts');
  const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, write: false, globalName: 'expr' });
  const script = `
    const RealDate = Date;
    globalThis.Date = function (...parts) { return new RealDate(...parts); };
    Date.prototype = RealDate.prototype;
    ${outputFiles[0].text}
    JSON.stringify([
      expr.resolveValue({ cel: 'input.tags.filter(t, t.matches("^a")) + [timestamp(0) + duration("1s")]' }, scope),
      expr.resolveValue({ from: '$.input.tags[?search(@, "\\\\u0062")]' }, scope),
      expr.renderJinja('{{ tags | join("+") }}', scope.input),
    ])`;
  const result = runInNewContext(script, { TextEncoder, TextDecoder, scope: scopeWith({ tags: ['a', 'b'] }) });
  expect(JSON.parse(result)).toEqual([['a', '1970-01-01T00:00:01.000Z'], ['b'], 'a+b']);
});
