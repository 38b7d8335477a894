import { planOf, refuses, steps, stepsOf } from './support';

const worker = (version, rest = '') => `kind: worker
name: helper
version: ${version}
provider: anthropic
model_name: model-${version}
temperature: 0.2
system_prompt: Be brief.
compensation_prompt: Put it back.
${rest}`;

const SOURCES = `tool_sources:
  - {name: files, command: mcp-files, args: [--port, 80], env: {KEY: "\${ENV:KEY}"}, env_inherit: [HOME]}
  - {name: api, url: "https://example.com/mcp", headers: {Authorization: "Bearer \${ENV:TOKEN}"}}
  - {name: old, transport: sse, url: "\${ENV:URL}"}`;
const FILES = { 'old.yaml': worker('1.9'), 'new.yml': worker('1.10', SOURCES) };

test('the manifest that a step names is pinned in the plan, with its variables unread', async () => {
  const { workers, nodes } = await planOf(steps('id: a, worker: helper, call: write'), FILES);
  expect(nodes[0].body[0].action).toEqual({ kind: 'mcp', tool: 'write', worker: 'helper@1.10' });
  expect(Object.keys(workers)).toEqual(['helper@1.10']);
  expect(workers['helper@1.10'].toolSources).toEqual([
    {
      name: 'files',
      transport: 'stdio',
      command: 'mcp-files',
      args: ['--port', '80'],
      env: { KEY: '${ENV:KEY}' },
      envInherit: ['HOME'],
    },
    {
      name: 'api',
      transport: 'streamable_http',
      url: 'https://example.com/mcp',
      headers: { Authorization: 'Bearer ${ENV:TOKEN}' },
    },
    { name: 'old', transport: 'sse', url: '${ENV:URL}', headers: {} },
  ]);
});

test("a step's own keys win over its manifest's, and an undo uses its step's worker", async () => {
  const { a, b } = await stepsOf(
    steps(
      'id: a, worker: helper, worker_version: 1.9, prompt: Go, compensation: {prompt: Undo}',
      'id: b, worker: helper, prompt: Go, model: openai/other, temperature: 0, soul: Be kind.',
    ),
    FILES,
  );
  expect(a.action.agent).toMatchObject({ model: 'anthropic/model-1.9', temperature: 0.2, system: 'Be brief.' });
  expect(a.undo.action).toMatchObject({ worker: 'helper@1.9', agent: { system: 'Put it back.' } });
  expect(b.action.agent).toMatchObject({ model: 'openai/other', temperature: 0, system: 'Be brief.\n\nBe kind.' });
});

test('a broken manifest that no step names does not stop a blueprint', async () => {
  const files = { ...FILES, 'other.yaml': 'kind: worker\nname: other\nprovider: nobody' };
  expect((await planOf(steps('id: a, worker: helper, prompt: Go'), files)).nodes).toHaveLength(1);
});

const reason = steps('id: a, worker: helper, prompt: Go');
const only = (text) => ({ 'w.yaml': text });
const jinja = steps('id: a, prompt: p.j2, with: {name: x}');

refuses([
  ['an unknown worker', steps('id: a, worker: helpr, prompt: Go'), 'UNKNOWN_WORKER helpr', '"helper"?', FILES],
  [
    'an unknown version',
    steps('id: a, worker: helper, worker_version: 1.1, prompt: Go'),
    'UNKNOWN_WORKER 1.1',
    '"1.9"',
    FILES,
  ],
  ['two manifests alike', reason, 'DUPLICATE_VERSION helper', 'Both', { 'a.yaml': worker(1), 'b.yaml': worker(1) }],
  [
    'a call with no tool source',
    steps('id: a, worker: helper, call: x'),
    'BAD_VALUE helper',
    'tool_sources',
    only(worker(1)),
  ],
  [
    'a misspelt key of a manifest',
    reason,
    'UNKNOWN_KEY tool_source',
    '"tool_sources"?',
    only(worker(1, 'tool_source: []')),
  ],
  [
    'an unknown provider',
    reason,
    'BAD_VALUE antropic',
    '"anthropic"?',
    only(worker(1).replace('anthropic', 'antropic')),
  ],
  [
    'a tool source with no command',
    reason,
    'MISSING_KEY name',
    '"command"',
    only(worker(1, 'tool_sources: [{name: a}]')),
  ],
  [
    'an address that is not HTTP',
    reason,
    'BAD_VALUE mcp',
    'http://',
    only(worker(1, 'tool_sources: [{name: a, url: mcp}]')),
  ],
  ['a Jinja variable that is not passed', jinja, 'UNKNOWN_VARIABLE nmae', '"name"?', { 'p.j2': '{{ nmae }}' }],
  ['a Jinja block left open', jinja, 'BAD_TEMPLATE {%', 'not closed', { 'p.j2': '{% if name %}' }],
  ['an empty prompt file', jinja, 'BAD_VALUE p.j2', 'empty', { 'p.j2': '\n' }],
]);
