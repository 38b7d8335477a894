// The blueprints that do what the workflows of the same names in handwritten.mjs do.
import { createRequire } from 'node:module';
import { range } from './rig.mjs';

const everything = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');
const input_schema = { type: 'object', properties: { items: { type: 'array' }, passes: {}, bytes: {}, tuned: {} } };
const each = (step, ...after) => ({ input_schema, steps: [{ id: 'each', foreach: 'input.items', ...step }, ...after] });
const item = { n: { from: '$.item' } };

/** `count` top-level steps, each of which reads the one before. */
const chain = (count) => ({
  steps: range(count).map((n) => ({
    id: `s${n}`,
    call: 'write',
    with: { n: n ? { from: `$.steps.s${n - 1}.output.data.n` } : 0 },
  })),
});

export const BLUEPRINTS = {
  'mix.yaml': `
steps:
  - id: work
    kind: loop
    max_iterations: 999
    until: {cel: "steps.save.facts.n >= input.passes"}
    steps:
      - {id: first, call: read, with: {n: {cel: loop.iteration}}}
      - {id: second, call: read, with: {n: {from: $.steps.first.output.data.n}}}
      - {id: save, call: write, with: {n: {from: $.steps.second.output.data.n}}}`,
  'reads.yaml': each({ parallel: 20, call: 'read', with: item }),
  'sequence.yaml': each({ call: 'write', with: item }),
  'fanOut.yaml': each({ parallel: 20, call: 'write', with: item }),
  'undone.yaml': each(
    { call: 'write', with: item, compensation: { call: 'write', with: { n: { from: '$.arguments.n' } } } },
    { id: 'last', call: 'fail' },
  ),
  'scripts.yaml': each({ run: 'echo {{ .Item }}' }),
  'mcp.yaml': each({ worker: 'tools', call: 'echo', with: { message: '{{ .Item }}' } }),
  'tools.yaml': {
    kind: 'worker',
    name: 'tools',
    tool_sources: [{ name: 'all', command: process.execPath, args: [everything] }],
  },
  'approval.yaml': { steps: [{ id: 'effect', call: 'stamp', requires_approval: true }] },
  'slow.yaml': { steps: [{ id: 'effect', call: 'slow' }] },
  'outputs.yaml': each({ call: 'produce', with: { bytes: { from: '$.input.bytes' } } }),
  'steps99.yaml': chain(99),
  'steps990.yaml': chain(990),
};

/** Every row takes an effect and has an undo, and then the last step fails. */
export const largest = (steps) =>
  each(
    {
      steps: range(steps).map((n) => ({
        id: `s${n}`,
        call: 'act',
        compensation: { call: 'undo', with: { key: { from: '$.arguments.key' } } },
        with: { key: { from: '$.step.idempotency_key' } },
      })),
    },
    { id: 'last', call: 'fail' },
  );
