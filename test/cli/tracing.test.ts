import { join } from 'node:path';
import { folders } from './support';

const folder = folders();

test("with Temporal's OpenTelemetry plugin, a saga's start, steps, undos and handlers' own spans are one trace", async () => {
  const here = folder({ 'traced.yaml': 'steps: [{id: a, call: ok, compensation: {call: ok}}, {id: b, call: bad}]' });
  const { stdout } = await here.spawn([], {}, [process.execPath, join(__dirname, 'traced.mjs')]).ended;
  const { status, spans } = JSON.parse(stdout);
  expect(status).toBe('COMPENSATED');

  const { trace } = spans.find(({ name }) => name === 'StartWorkflow:saga');
  const names = spans.filter((span) => span.trace === trace).map(({ name }) => name);
  expect(names).toContain('RunWorkflow:saga');
  expect(names.filter((name) => name === 'own:a')).toHaveLength(2);
});
