import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROBLEM_CODES } from '../../src/blueprint/problem';

test('docs/diagnostics.md explains every problem code, and no other', () => {
  const page = readFileSync(join(__dirname, '../../docs/diagnostics.md'), 'utf8');
  const explained = [...page.matchAll(/^\| `(\w+)` +\| \S/gm)].map(([, code]) => code);
  expect(explained.sort()).toEqual(PROBLEM_CODES.toSorted());
});
