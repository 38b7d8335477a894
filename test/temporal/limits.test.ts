import { CancelledFailure } from '@temporalio/client';
import { eventually, newNamespace, openLab } from '../support/lab';

const range = (length) => Array.from({ length }, (_, index) => index);
const LIST = 'input_schema: {type: object, properties: {items: {type: array}, blob: {type: string}}}';
const UNDO = 'compensation: {call: note, with: {text: "undo-{{ .Item }}"}}';

const blueprints = {
  long: `${LIST}
steps:
  - {id: each, foreach: input.items, parallel: 4, call: note, with: {text: "{{ .Item }}"}, ${UNDO}}
  - {id: last, call: note, with: {text: last, fail: true}}`,
  gated: `${LIST}
steps:
  - {id: each, foreach: input.items, call: note, with: {text: "{{ .Item }}"}, ${UNDO}}
  - {id: last, call: note, with: {text: last}, requires_approval: true}`,
  gates: `${LIST}
steps:
  - id: each
    foreach: input.items
    parallel: 99
    requires_approval: true
    call: note
    with: {text: "{{ .Item }}", blob: "{{ .Input.blob }}"}`,
  reads: `${LIST}
steps:
  - {id: each, foreach: input.items, parallel: 20, call: look, with: {n: {cel: item}}}
  - {id: total, call: note, with: {text: "{{ .Steps.each.count }}"}}`,
  wideIn: `${LIST}
steps:
  - {id: each, foreach: input.items, parallel: 99, call: note, with: {text: x, bytes: 1, blob: {from: $.input.blob}}}`,
  wideOut: `${LIST}
steps:
  - {id: each, foreach: input.items, parallel: 99, call: note, with: {text: "{{ .Item }}", bytes: 1000000}, ${UNDO}}
  - {id: last, call: note, with: {text: last, fail: true}}`,
  wideReads: `${LIST}
steps:
  - {id: each, foreach: input.items, parallel: 8, call: look, with: {bytes: 900000}}
  - {id: wait, call: note, requires_approval: true, with: {text: {cel: "string(size(steps.each.output.data.iterations))"}}}`,
  huge: 'steps: [{id: big, call: note, with: {text: big, bytes: 3000000}, compensation: {call: note, with: {text: undone}}}]',
};

describe('with short histories and small pages', () => {
  let lab;
  beforeAll(async () => {
    lab = await openLab({ blueprints, namespace: await newNamespace(), continueAfterEvents: 40, pageBytes: 2048 });
  });
  afterAll(() => lab.close());

  const openChunks = () => {
    const query = `WorkflowType = 'sagaloopChunk' AND TaskQueue = '${lab.taskQueue}' AND ExecutionStatus = 'Running'`;
    return Array.fromAsync(lab.client.workflow.list({ query }));
  };

  test('every row is undone in reverse order, and stays listable after the earlier runs are deleted', async () => {
    const items = range(60);
    const { id } = await lab.run('long', { items });
    expect(lab.effects(id).slice(60)).toEqual(items.toReversed().map((item) => `undo-${item}`));
    const histories = await lab.histories(id);
    expect(histories.length).toBeGreaterThan(5);
    expect(Math.max(...histories.map(({ events }) => events.length))).toBeLessThan(150);

    for (const { events } of histories.slice(1)) {
      const runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
      await lab.client.workflowService.deleteWorkflowExecution({
        namespace: lab.client.options.namespace,
        workflowExecution: { workflowId: id, runId },
      });
    }
    const snapshot = await lab.sagas.open(id);
    const rows = await snapshot.rows();
    expect(rows.map((row) => [row.forward_seq, row.status])).toEqual([
      ...items.map((seq) => [seq, 'COMPENSATED']),
      [60, 'FAILED'],
    ]);
    expect(await snapshot.rows({ from: 17, limit: 5 })).toEqual(rows.slice(17, 22));
    expect(await snapshot.iterations('each', { from: 58 })).toEqual(rows.slice(58, 60));
    expect(await snapshot.row('each[31]')).toEqual(rows[31]);
    await expect(snapshot.row('each[60]')).rejects.toThrow('each[0] to each[59], last');
    await eventually('the chunks to close', async () => (await openChunks()).length === 0);
  });

  test('a cancel that outlives its run still closes the workflow as cancelled, and the saga can be resumed', async () => {
    const items = range(20);
    const id = await lab.sagas.start('gated', { input: { items } });
    await lab.gate(id, 'last');
    await eventually('a chunk', async () => (await openChunks()).length > 0);
    await lab.sagas.cancel(id);
    await expect(lab.client.workflow.getHandle(id).result()).rejects.toMatchObject({
      cause: expect.any(CancelledFailure),
    });
    await lab.sagas.resume(id, { actor: 'ops' });
    await lab.gate(id, 'last');
    await lab.sagas.approve(id, 'last', { actor: 'lee' });
    const { status, rows } = await lab.ends(id);
    const forward = items.map(String);
    expect(lab.effects(id)).toEqual([
      ...forward,
      ...forward.toReversed().map((item) => `undo-${item}`),
      ...forward,
      'last',
    ]);
    expect([status, rows.length, rows.filter((row) => row.superseded).length]).toEqual(['COMPLETED', 42, 21]);
  });

  test('no signal is lost as runs change', async () => {
    const items = range(70);
    const id = await lab.sagas.start('gates', { input: { items } });
    await lab.gate(id, 'each[69]');
    await eventually(
      'the list',
      async () => (await Array.fromAsync(lab.sagas.gates())).filter(({ saga }) => saga === id).length === 70,
    );
    await lab.sagas.approve(id, 'each[69]', { actor: 'lee' });
    const handle = lab.client.workflow.getHandle(id);
    for (const item of range(69)) await handle.signal('approve', { row: `each[${item}]`, actor: 'lee' });
    expect(await lab.ends(id)).toMatchObject({ status: 'COMPLETED', refused: [] });
    expect(lab.effects(id).toSorted()).toEqual(items.map(String).toSorted());
    expect((await lab.histories(id)).length).toBeGreaterThan(2);
  });

  test('a state too large for one payload is carried on', async () => {
    const id = await lab.sagas.start('wideReads', { input: { items: range(4) } });
    await lab.gate(id, 'wait');
    const handle = lab.client.workflow.getHandle(id);
    const { runId } = await handle.describe();
    for (let count = 0; count < 12; count++) await handle.signal('approve', null);
    await eventually('a new run', async () => (await handle.describe()).runId !== runId);
    await lab.sagas.approve(id, 'wait', { actor: 'lee' });
    const { steps, refused } = await lab.ends(id);
    expect([lab.effects(id), steps.each.last.blob.length, refused.length]).toEqual([['4'], 900_000, 12]);
  });
});

describe('with the usual settings', () => {
  let lab;
  beforeAll(async () => {
    lab = await openLab({ blueprints });
  });
  afterAll(() => lab.close());

  test('a long chain of reads is broken now and then, so that signals get through', async () => {
    const { id } = await lab.run('reads', { items: range(999) });
    const [{ events }] = await lab.histories(id);
    const recorded = events.filter((event) => event.activityTaskScheduledEventAttributes).length;
    expect(lab.effects(id)).toEqual(['999']);
    expect(recorded).toBeGreaterThan(1);
    expect(recorded).toBeLessThan(20);
  });

  test('a fan-out of large arguments is spread over workflow tasks', async () => {
    const { id, status } = await lab.run('wideIn', { items: range(8), blob: 'é'.repeat(450_000) });
    expect([status, lab.effects(id).length]).toEqual(['COMPLETED', 8]);
  });

  test('a fan-out of outputs that pass 50 MB together is kept, and undone', async () => {
    const items = range(55);
    const id = await lab.sagas.start('wideOut', { input: { items } });
    expect((await lab.sagas.result(id)).status).toBe('COMPENSATED');
    expect(lab.effects(id).slice(55)).toEqual(items.toReversed().map((item) => `undo-${item}`));
    expect((await (await lab.sagas.open(id)).row('each[40]')).output.blob).toHaveLength(1_000_000);
  }, 180_000);

  test('an output over the limit runs once, and is undone', async () => {
    const { id, error } = await lab.run('huge');
    expect([error.code, lab.effects(id)]).toEqual(['PAYLOAD_TOO_LARGE', ['big', 'undone']]);
  });

  test('gates too large for one query are abridged there, and whole in the client', async () => {
    const blob = 'x'.repeat(800_000);
    const id = await lab.sagas.start('gates', { input: { items: range(3), blob } });
    expect((await lab.gate(id, 'each[2]')).arguments.blob).toHaveLength(blob.length);
    const { gates } = await lab.client.workflow.getHandle(id).query('state');
    expect(gates.map(({ truncated }) => truncated)).toEqual([true, true, true]);
  });
});
