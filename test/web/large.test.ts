import { Client, Connection } from '@temporalio/client';
import { SagaClient } from '../../src';
import { startWeb } from '../../src/web';
import { ADDRESS, eventually, openLab } from '../support/lab';
import { LAUNCH_TIMEOUT_MS, launchChromium } from './chromium';
import { act, ASSETS, button, hasStatus, openPage } from './support';

// A skipped row is a row like any other, and costs no activity.
const skipped = Array.from({ length: 98 }, (_, at) => `      - { id: s${at}, call: look, when: { cel: "false" } }`);
const blueprints = {
  widest: `
steps:
  - id: each
    foreach: input.items
    steps:
${skipped.join('\n')}
      - { id: last, call: look, requires_approval: true, when: { cel: index == 998 } }`,
  longest: `steps:\n${Array.from({ length: 999 }, (_, at) => `  - { id: s${at}, call: look, requires_approval: true }`).join('\n')}`,
};

let lab, browser, connection, web, page, faults;
const histories = new Set();
beforeAll(async () => {
  browser = await launchChromium();
  lab = await openLab({ blueprints });
  // Each sealed page is read from a history of its own.
  connection = await Connection.connect({ address: ADDRESS });
  const { workflowService } = connection;
  const read = workflowService.getWorkflowExecutionHistory.bind(workflowService);
  workflowService.getWorkflowExecutionHistory = (request) => {
    histories.add(request.execution.workflowId);
    return read(request);
  };
  const sagas = new SagaClient(new Client({ connection }), { taskQueue: lab.taskQueue });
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
  const described = () => lab.client.workflow.getHandle(id).describe();
  await eventually('the last gate', async () => (await described()).memo.sagaloop.gate_count > 0, 240);
  const rows: number[] = [];
  page.on('response', async (response) => {
    if (response.url().includes(`/api/sagas/${id}/`)) rows.push((await response.json().catch(() => [])).length ?? 1);
  });

  await page.goto(`/sagas/${id}`);
  await page.getByText('98,901 rows').waitFor();
  const steps = page.getByRole('region', { name: 'Steps' });
  await steps.getByText('each[998].last').waitFor();
  expect(histories.size).toBeLessThanOrEqual(2);

  await page.getByLabel('Go to iteration').fill('500');
  await page.keyboard.press('Enter');
  await steps.getByText('each[499]', { exact: true }).click();
  await steps.getByText('each[499].s42').click();
  await page.getByRole('dialog').getByText('Row 49,443').waitFor();
  await page.keyboard.press('Escape');
  await button(page, 'Timeline').click();
  await button(page, 'First rows').click();
  await button(page, 'each[0].s0, Skipped').waitFor();
  expect(histories.size).toBeGreaterThanOrEqual(2);
  expect(histories.size).toBeLessThanOrEqual(5);
  expect(rows.reduce((sum, count) => sum + count)).toBeLessThan(1500);

  await act(page, 'Approve');
  await hasStatus(page, 'Completed');
}, 300_000);

test('a blueprint of 999 steps is drawn', async () => {
  await page.goto(`/sagas/${await lab.sagas.start('longest')}`);
  await page.getByTitle('s0: Awaiting a person').waitFor();
  await page.getByTitle('s998: Pending').waitFor();
});
