import { Client, Connection } from '@temporalio/client';
import { SagaClient } from '../../src';
import { startWeb } from '../../src/web';
import { ADDRESS, eventually, newNamespace, openLab } from '../support/lab';
import { LAUNCH_TIMEOUT_MS, launchChromium } from './chromium';
import { act, ASSETS, button, hasStatus, openPage } from './support';

// The quickest way to so many rows: every iteration begins, and a rejection leaves the rest of each as skipped.
const rest = Array.from({ length: 98 }, (_, at) => `      - { id: s${at}, call: look }`);
const blueprints = {
  widest: `
on_failure: pause
steps:
  - id: each
    foreach: input.items
    parallel: 999
    steps:
      - { id: first, call: look, requires_approval: true }
${rest.join('\n')}`,
  longest: `steps:\n${Array.from({ length: 999 }, (_, at) => `  - { id: s${at}, call: look, requires_approval: true }`).join('\n')}`,
};

let lab, browser, connection, web, page, faults;
const histories = new Set();
beforeAll(async () => {
  browser = await launchChromium();
  lab = await openLab({ namespace: await newNamespace(), blueprints });
  // Each sealed page is read from a history of its own.
  connection = await Connection.connect({ address: ADDRESS });
  const { workflowService } = connection;
  const read = workflowService.getWorkflowExecutionHistory.bind(workflowService);
  workflowService.getWorkflowExecutionHistory = (request) => {
    histories.add(request.execution.workflowId);
    return read(request);
  };
  const sagas = new SagaClient(new Client({ connection, namespace: lab.client.options.namespace }), {
    taskQueue: lab.taskQueue,
  });
  web = await startWeb({ sagas, assets: ASSETS });
  ({ page, faults } = await openPage(browser, [new URL(web.url).origin]));
  await page.goto(web.url);
  await button(page, /You are/).waitFor();
}, LAUNCH_TIMEOUT_MS);
afterEach(() => expect(faults).toEqual([]));
afterAll(async () => {
  await Promise.all([browser?.close(), web?.close()]);
  await Promise.all([connection?.close(), lab?.close()]);
});

test('a saga of 98,901 rows opens without loading them, and any of them can be reached', async () => {
  const id = await lab.sagas.start('widest', { input: { items: Array.from({ length: 999 }, (_, at) => at) } });
  const memo = async () => (await lab.client.workflow.getHandle(id).describe()).memo.sagaloop;
  await eventually('every gate', async () => (await memo()).gate_count === 999);
  await lab.sagas.reject(id, 'each[998].first', { actor: 'lee' });
  await eventually('a pause', async () => (await memo()).status === 'PAUSED', 120);
  const rows: number[] = [];
  page.on('response', async (response) => {
    if (response.url().includes(`/api/sagas/${id}/`)) rows.push((await response.json().catch(() => [])).length ?? 1);
  });

  await page.goto(`/sagas/${id}`);
  await page.getByText('98,901 rows').waitFor();
  const steps = page.getByRole('region', { name: 'Steps' });
  await steps.getByText('each[998].s97').waitFor();
  expect(histories.size).toBeLessThanOrEqual(2);

  await page.getByLabel('Go to iteration').fill('500');
  await page.keyboard.press('Enter');
  await steps.getByText('each[499]', { exact: true }).click();
  await steps.getByText('each[499].s42').click();
  await page.getByRole('dialog').getByText('Row 49,444').waitFor();
  await page.keyboard.press('Escape');
  await button(page, 'Timeline').click();
  await button(page, 'First rows').click();
  await button(page, 'each[0].s0, Skipped').waitFor();
  expect(histories.size).toBeGreaterThanOrEqual(2);
  expect(histories.size).toBeLessThanOrEqual(5);
  expect(rows.reduce((sum, count) => sum + count)).toBeLessThan(1500);

  await act(page, 'Cancel saga', {}, 'Cancel and undo');
  await hasStatus(page, 'Failed');
}, 180_000);

test('a blueprint of 999 steps is drawn', async () => {
  await page.goto(`/sagas/${await lab.sagas.start('longest')}`);
  await page.getByTitle('s0: Awaiting a person').waitFor();
  await page.getByTitle('s998: Pending').waitFor();
});
