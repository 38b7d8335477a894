import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { blueprintJsonSchema } from '../../src/blueprint';
import { SAMPLE } from './sample';
import { planOf } from './support';

const schema = blueprintJsonSchema();
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const faultsOf = (text) => (validate(parse(text, { merge: true })) ? [] : validate.errors);

test('it accepts a blueprint that uses every key, as the loader does', async () => {
  expect((await planOf(SAMPLE)).nodes).toHaveLength(5);
  expect(faultsOf(SAMPLE)).toEqual([]);
});

test('it accepts every example', () => {
  const folder = join(__dirname, '../../examples');
  const blueprints = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.ya?ml$/.test(name))
    .map((name) => [name, readFileSync(join(folder, name), 'utf8')])
    .filter(([, text]) => /^steps:/m.test(text));
  expect(blueprints.length).toBeGreaterThan(0);
  for (const [name, text] of blueprints) expect([name, ...faultsOf(text)]).toEqual([name]);
});

test.each([
  ['on_failure: pause', 'on_falure: pause'],
  ['on_failure: pause', 'on_failure: stop'],
  ['max_cost_usd', 'max_cost'],
  ['requires_approval: true', 'require_approval: true'],
  ['requires_approval: true', 'requires_approval: yes'],
  ['max_iterations: 5', 'max_iterations: 1000'],
  ['max_attempts', 'attempts'],
  ['{from: $.steps', '{form: $.steps'],
  ['exists: true', 'exist: true'],
  ['equals: false, action', 'action'],
  ['      with: {region', '      whith: {region'],
  ['call: check', 'cal: check'],
  ['call: check', 'needs: [fix]'],
  ['- id: soak', '- name: soak'],
])('it refuses %j written as %j', (right, wrong) => {
  expect(faultsOf(SAMPLE.replace(right, () => wrong))).not.toEqual([]);
});

test('it describes every key, for editors to show', () => {
  const keysOf = (part) =>
    typeof part === 'object' && part !== null
      ? [...Object.entries(part.properties ?? {}), ...Object.values(part).flatMap(keysOf)]
      : [];
  const keys = keysOf(schema);
  expect(keys.map(([name]) => name)).toEqual(expect.arrayContaining(['steps', 'until', 'backoff_sec', 'args_contain']));
  expect(keys.filter(([, { description }]) => !description).map(([name]) => name)).toEqual([]);
});

test('docs/blueprints.md names every key', () => {
  const page = readFileSync(join(__dirname, '../../docs/blueprints.md'), 'utf8');
  const { properties } = schema;
  const keys = Object.keys({ ...properties, ...properties.steps.items.properties, ...properties.budget.properties });
  expect(keys.filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});
