import { formatProblems, parseBlueprint } from '../../src/blueprint';
import { mermaidOf } from '../../src/simulator/mermaid';

async function chart(yaml) {
  const { plan, problems } = await parseBlueprint(yaml);
  if (!plan) throw new Error(formatProblems(problems));
  return mermaidOf(plan);
}

/** Each arrow, with its ends named by the first lines of their labels. */
function arrows(text) {
  const labels = new Map([...text.matchAll(/^ *(\w+)[[({/]+"([^"<]*)/gm)].map(([, name, label]) => [name, label]));
  return [...text.matchAll(/^ *(\w+) (-->|-\.-)(?:\|.*\|)? (\w+)$/gm)]
    .map(([, from, arrow, to]) => `${labels.get(from)} ${arrow} ${labels.get(to)}`)
    .sort();
}

test('a sequence shows its gates, loops, jumps and undo', async () => {
  const text = await chart(`
name: order
steps:
  - { id: charge, call: a, compensation: { call: b }, gates: [{ field: free, equals: true, action: skip_to, skip_to: end }] }
  - { id: pack, foreach: [a], requires_approval: true, steps: [{ id: pick, call: a }, { id: write, prompt: Hi, hitl: true }] }
  - { id: end, call: a }`);
  expect(arrows(text)).toEqual(
    [
      'order --> charge',
      'charge -.- undo charge',
      'charge --> end',
      'charge --> approval',
      'approval --> pack',
      'pack --> pick',
      'pick --> write',
      'write --> review',
      'review --> pack',
      'review --> end',
      'end --> completed',
    ].sort(),
  );
  // Mermaid would take a node of this name for the end of a subgraph.
  expect(text.match(/^ *end\b/gm)).toHaveLength(1);
});

test('a graph shows what each step needs', async () => {
  const text = await chart('name: g\nsteps: [{ id: a, call: a }, { id: b, call: a }, { id: c, call: a, needs: [a] }]');
  expect(arrows(text)).toEqual(['a --> c', 'b --> completed', 'c --> completed', 'g --> a', 'g --> b']);
});

test.each([
  '"]; click begin "javascript:alert(1)',
  '<img src=x onerror=alert(1)> &amp; #quot;',
  '`**bold**` _slanted_ [link](x) fa:fa-car',
  '%%{init: {}}%% direction LR',
  '日本語 😀 | \\n',
])('the name %s stays text', async (name) => {
  const text = await chart(JSON.stringify({ steps: [{ id: 'a', name, call: 'a' }] }));
  const [, label] = /^ {2}n0_0\["a<br>(.*)<br>calls a"\]$/m.exec(text);
  expect(label.replace(/#\d+;/g, '')).not.toMatch(/["<>&#`*_[\]%{}:;|\\]|direction /);
  expect(label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)))).toBe(name);
});

test('a name cannot start a line, maths or a terminal escape', async () => {
  const text = await chart(JSON.stringify({ steps: [{ id: 'a', name: 'x\ny $$z$$ \u001b[2J', call: 'a' }] }));
  expect(text).toContain('x y #36;#8203;#36;z#36;#8203;#36; #65533;#91;2J');
});
