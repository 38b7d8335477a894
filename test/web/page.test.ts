import { source as axe } from 'axe-core';
import type { Browser, Page } from 'playwright-core';
import { startWeb } from '../../src/web';
import { call, standIn, submit } from '../models/model';
import { eventually, newNamespace, openLab } from '../support/lab';
import { LAUNCH_TIMEOUT_MS, launchChromium } from './chromium';
import { act, ASSETS, button, hasStatus, openPage, PHONE } from './support';

const undone = (text) =>
  `call: note, with: { text: "${text}" }, compensation: { call: note, with: { text: "undo-${text}" } }`;

const blueprints = {
  'web-release': `
steps:
  - { id: build, ${undone('build')} }
  - id: stage
    foreach: [eu, us]
    steps:
      - { id: deploy, requires_approval: true, ${undone('{{ .Item }}')} }
      - { id: verify, run: "echo healthy {{ .Item }}" }`,
  'web-form': `
input_schema:
  type: object
  required: [customer, quantity]
  properties:
    customer: { type: string, title: Customer, pattern: "^c-" }
    quantity: { type: integer }
    gift: { type: boolean }
    size: { enum: [1, 2, large], default: 2 }
    note: { type: string, format: textarea, default: none }
    tags: { type: array, items: { type: string } }
    address: { type: object, required: [city], properties: { city: { type: string } } }
    billing: { type: object, properties: { country: { type: string, default: NL } } }
    extra: {}
steps:
  - { id: look, call: look }`,
  'web-pair': `
steps:
  - { id: pay, requires_approval: true, approvers: [kim, "role:finance"], min_approvals: 2, call: note }`,
  'web-review': `
steps:
  - id: draft
    hitl: true
    prompt: Draft a reply.
    output_schema: { type: object, required: [reply], properties: { reply: { type: string } } }
  - { id: send, call: note, with: { text: "{{ .Steps.draft.reply }}" } }`,
  'web-question': `
steps:
  - { id: plan, prompt: Plan it., tools: { allow: [{ name: ask_human }] } }`,
  'web-paused': `
on_failure: pause
steps:
  - { id: each, foreach: [a, b, c], ${undone('{{ .Item }}')} }
  - { id: mail, call: note, with: { text: mail } }
  - { id: last, call: mendable }`,
  'web-stuck': `
steps:
  - { id: hold, call: note, compensation: { call: note, with: { fail: true }, retry: { max_attempts: 1 } } }
  - { id: charge, call: note, compensation: { call: mendable, retry: { max_attempts: 1 } } }
  - { id: ship, call: note, with: { fail: true } }`,
  'web-parallel': `
steps:
  - { id: pay, foreach: [a, b, c], parallel: 3, call: note, with: { ms: 200 }, compensation: { call: note, with: { ms: 50 } } }
  - { id: ship, call: mendable }`,
  'web-graph': `
steps:
  - { id: join, needs: [left, right], requires_approval: true, call: look }
  - { id: left, call: look }
  - { id: right, call: look }`,
  'web-echo': `
steps:
  - { id: echo, call: note, with: { text: { from: $.input.text } } }
  - { id: again, requires_approval: true, call: note, with: { fail: true, text: { from: $.input.text } } }`,
};

const mended = new Set();
function mendable(_, { sagaId }) {
  if (!mended.has(sagaId)) throw new Error('not mended yet');
  return {};
}

let lab, web, browser: Browser, page: Page, faults, origin;
beforeAll(async () => {
  browser = await launchChromium();
  // A worker does not start without a model. Each test that calls one sets up its own.
  await standIn([]);
  lab = await openLab({ namespace: await newNamespace(), blueprints, handlers: { mendable } });
  web = await startWeb({ sagas: lab.sagas, assets: ASSETS, temporalUi: 'https://temporal.example/' });
  ({ origin } = new URL(web.url));
  ({ page, faults } = await openPage(browser, [origin]));
  await page.goto(web.url);
  await act(page, /You are/, { Name: 'lee' }, 'Save');
  await button(page, 'You are lee').waitFor();
}, LAUNCH_TIMEOUT_MS);
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(async () => {
  await Promise.all([browser?.close(), web?.close()]);
  await lab?.close();
});

async function visit(blueprint, options = {}) {
  const id = await lab.sagas.start(blueprint, options);
  await page.goto(`/sagas/${encodeURIComponent(id)}`);
  return id;
}

const heading = (name, on = page) => on.getByRole('heading', { name, exact: true }).waitFor();
const steps = () => page.getByRole('region', { name: 'Steps' });
const listed = async (within, name) => {
  const list = within.getByRole('list', { name });
  await list.waitFor();
  return list.getByRole('listitem').allInnerTexts();
};

async function expectAccessible(on: Page) {
  await on.evaluate(axe);
  const { violations } = await on.evaluate<any>('axe.run({ preload: false })');
  expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
}

test('a second browser cannot use the link, and the first keeps no cookie', async () => {
  const other = await openPage(browser, [origin]);
  await other.page.goto(web.url);
  await heading('This page needs its link', other.page);
  await other.page.close();
  expect(page.url()).toBe(`${origin}/`);
  expect(await page.context().cookies()).toEqual([]);
});

test('a run page follows its saga, and lists each row under its loop and iteration', async () => {
  const id = await visit('web-release');
  await heading('Approval for stage[0].deploy');
  await act(page, 'Approve', { Reason: 'Looks right.' });
  await heading('Approval for stage[1].deploy');
  await page.getByRole('group', { name: 'Arguments' }).getByText('"us"').waitFor();
  await lab.sagas.approve(id, 'stage[1].deploy', { actor: 'kim' });
  await hasStatus(page, 'Completed');

  await eventually('every row', async () => (await steps().getByText('Completed').count()) === 8);
  expect(await steps().locator('code').allInnerTexts()).toEqual([
    ...['build', 'stage', 'stage[0]', 'stage[0].deploy', 'stage[0].verify'],
    ...['stage[1]', 'stage[1].deploy', 'stage[1].verify'],
  ]);
  await steps().getByText('stage[0].deploy').click();
  expect(await listed(page, 'Decisions')).toEqual([expect.stringMatching(/lee approved[^]*Looks right/)]);
  await button(page, 'Next row').click();
  await page.reload();
  await page.getByRole('group', { name: 'Output' }).getByText('healthy eu').waitFor();
  await page.keyboard.press('Escape');
  expect(await page.getByRole('link', { name: 'Temporal' }).getAttribute('href')).toBe(
    `https://temporal.example/namespaces/default/workflows/${id}/${(await lab.sagas.open(id)).runId}/history`,
  );
});

test('the start form sends typed input, and keeps it when the worker refuses', async () => {
  await page.goto('/start?blueprint=web-form');
  const fields = { Customer: 'nobody', quantity: '3', note: '', tags: 'red\n\nblue', extra: '[1, null]' };
  for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
  await page.getByLabel('gift').selectOption('No');
  await expectAccessible(page);
  await button(page, 'Start').click();
  await page
    .getByRole('alert')
    .getByText(/customer/)
    .waitFor();

  await page.getByLabel('Customer').fill('c-1');
  await page.getByLabel('quantity').fill('12345678901234567890');
  await button(page, 'Start').click();
  await page
    .getByRole('alert')
    .getByText(/too many digits/)
    .waitFor();

  await page.getByLabel('quantity').fill('3');
  await button(page, 'Start').click();
  await hasStatus(page, 'Completed');
  const { input, started_by } = await lab.sagas.show(page.url().split('/').at(-1));
  expect(started_by).toBe('lee');
  expect(input).toEqual({
    ...{ customer: 'c-1', quantity: 3, gift: false, size: 2, note: '', tags: ['red', 'blue'], extra: [1, null] },
    billing: { country: 'NL' },
  });
});

test('sagas are filtered by status and blueprint', async () => {
  const [open, closed] = await Promise.all([lab.sagas.start('web-graph'), lab.sagas.start('web-graph')]);
  await lab.gate(closed, 'join');
  await lab.sagas.approve(closed, 'join', { actor: 'kim' });
  const shows = (...ids) =>
    eventually(`a list of ${ids}`, async () => {
      const shown = await page.getByRole('list', { name: 'Sagas' }).locator('strong').allInnerTexts();
      return shown.sort().join() === ids.sort().join();
    });
  await page.goto('/');
  await page.getByLabel('Blueprint').selectOption('web-graph');
  await shows(open, closed);
  await expectAccessible(page);
  await page.getByLabel('Status').selectOption('Completed');
  await shows(closed);
  await page.getByLabel('Status').selectOption('Awaiting a person');
  await shows(open);

  await page.getByRole('link', { name: open }).click();
  const [left, right, join] = [
    await page.getByTitle('left: Completed').boundingBox(),
    await page.getByTitle('right: Completed').boundingBox(),
    await page.getByTitle('join: Awaiting a person').boundingBox(),
  ];
  expect(left.x).toBe(right.x);
  expect(join.x).toBeGreaterThan(left.x + left.width);
});

test('a gate shows its refusals, and counts approvals', async () => {
  const id = await visit('web-pair');
  const dialog = await act(page, 'Approve');
  await dialog.getByText(/lee may not decide/).waitFor();
  await button(dialog, 'Back').click();
  await act(page, 'You are lee', { Roles: 'finance' }, 'Save');
  await act(page, 'Approve');
  await page.getByText('1 of 2 approvals').waitFor();
  await button(page, 'History').click();
  expect(await listed(page, 'Refused')).toEqual([expect.stringContaining('lee may not decide')]);
  await act(page, 'Cancel saga', {}, 'Cancel and undo');
  expect((await lab.ends(id)).error.code).toBe('CANCELLED');
});

describe('with a model', () => {
  const numbered = () => {
    let drafts = 0;
    return standIn(() => submit({ reply: `draft ${++drafts}` }));
  };

  test('a reviewer revises and edits, and the superseded row is folded away', async () => {
    const { requests } = await numbered();
    const id = await visit('web-review');
    await act(page, 'Revise', { Guidance: 'Be kinder.' }, 'Send back');
    await page.getByText('"draft 2"').waitFor();
    expect(JSON.stringify(requests[1].messages)).toContain('Be kinder.');

    const dialog = await act(page, 'Edit', { Output: '{"reply": 5}' }, 'Approve my edit');
    await dialog.getByText(/breaks the schema/).waitFor();
    await dialog.getByRole('textbox').fill('{"reply": "mine"}');
    await button(dialog, 'Approve my edit').click();
    await hasStatus(page, 'Completed');
    expect(lab.effects(id)).toEqual(['mine']);

    const drafts = steps().getByText('draft', { exact: true });
    expect(await drafts.count()).toBe(1);
    await page.getByLabel('Show superseded rows').check();
    await drafts.nth(1).click();
    await dialog.getByText('"draft 1"').waitFor();
    expect(await dialog.innerText()).toMatch(/1,000 in, 100 out\s+Cost\s+\$0\.0002[^]*Draft a reply\./);
  });

  test('a decision carries the id of the gate that was shown, though another has opened', async () => {
    await numbered();
    const id = await visit('web-review');
    const shown = await lab.gate(id, 'draft');
    await button(page, 'Approve').click();
    const dialog = page.getByRole('dialog');

    // The page hears nothing of the revision until it has sent its decision.
    await page.route('**/overview*', () => {});
    await lab.sagas.revise(id, 'draft', { actor: 'kim', guidance: 'Again.' });
    await lab.until(id, 'a new gate', ({ gates }) => gates.some(({ gate_id }) => gate_id !== shown.gate_id));
    await button(dialog, 'Approve').click();
    const { refused } = await lab.until(id, 'a refusal', (state) => state.refused.length > 0);
    await page.unroute('**/overview*');
    expect(refused[0].cause).toContain(`gate ${shown.gate_id} is closed`);

    await page.reload();
    await button(page, 'Approve').click();
    await lab.sagas.revise(id, 'draft', { actor: 'kim', guidance: 'Once more.' });
    await page.getByText('"draft 3"').waitFor();
    expect(await dialog.innerText()).toMatch(/draft 2[^]*This gate has closed/);
    expect(await button(dialog, 'Approve').isDisabled()).toBe(true);
    expect(lab.effects(id)).toEqual([]);
  });

  test("a model's question is answered", async () => {
    const { requests } = await standIn([call('ask_human', { question: 'Which region?' }), submit({ done: true })]);
    await visit('web-question');
    await page.getByText('Which region?').waitFor();
    await act(page, 'Answer', { Answer: 'The EU.' });
    await hasStatus(page, 'Completed');
    expect(requests[1].results).toEqual([expect.stringContaining('The EU.')]);
  });
});

test('a retry first shows what it will undo and repeat, and then does just that', async () => {
  const id = await visit('web-paused');
  await hasStatus(page, 'Paused');
  await button(page, 'Retry each[1]').click();
  const dialog = page.getByRole('dialog');
  expect(await listed(dialog, 'Undone first')).toEqual(['each[2]', 'each[1]']);
  expect(await listed(dialog, 'Run again')).toEqual(['each[1]', 'each[2]', 'mail', 'last']);
  expect(await listed(dialog, 'will happen twice')).toEqual(['mail']);
  expect(lab.effects(id).splice(0)).toEqual(['a', 'b', 'c', 'mail']);
  await expectAccessible(page);

  mended.add(id);
  await button(dialog, 'Undo and retry').click();
  await hasStatus(page, 'Completed');
  expect(lab.effects(id)).toEqual(['undo-c', 'undo-b', 'b', 'c', 'mail']);
});

test('a stuck undo is retried, or skipped with a reason', async () => {
  const id = await visit('web-stuck');
  await heading('The undo is stuck at charge');
  expect(await listed(page, 'Still to undo')).toEqual(['charge', 'hold']);
  mended.add(id);
  await act(page, 'Retry the undo');
  await heading('The undo is stuck at hold');
  await act(page, 'Skip the undo', { Reason: 'Released by hand.' });
  await hasStatus(page, 'Undone');
  const [hold, charge] = (await lab.ends(id)).rows;
  expect([hold.undo.status, charge.undo.status]).toEqual(['SKIPPED', 'COMPLETED']);
  expect(hold.decisions).toMatchObject([{ actor: 'lee', reason: 'Released by hand.' }]);
  await steps().getByText('Undo skipped').waitFor();
});

test('the timeline shows parallel items together and the undo backwards, and a closed saga resumes', async () => {
  const id = await visit('web-parallel');
  await hasStatus(page, 'Undone');
  await button(page, 'Timeline').click();
  const bars = (kind) => Promise.all([0, 1, 2].map((at) => page.locator(`.lane .${kind}`).nth(at).boundingBox()));
  const [work, undo] = [await bars('work'), await bars('undo')];
  expect(Math.max(...work.map(({ x }) => x))).toBeLessThan(Math.min(...work.map(({ x, width }) => x + width)));
  expect(undo[2].x).toBeLessThan(undo[1].x);
  expect(undo[1].x).toBeLessThan(undo[0].x);
  await expectAccessible(page);

  // A retry never builds on undone work, and the dialog leads to one that would do.
  await button(page, 'Retry ship').click();
  await button(page, 'Look at a retry of pay[0]').click();
  await heading('Retry pay[0]');
  await page.keyboard.press('Escape');
  mended.add(id);
  await act(page, 'Resume');
  await hasStatus(page, 'Completed');
});

test("others' text stays text, and what would be unseen is spelt out", async () => {
  const text = '<img src=x onerror="document.title=1"><script>document.title=1</script>\u202egnp.exe';
  const id = await visit('web-echo', { id: `<b>a/b %2F?#é</b> ${lab.taskQueue}`, input: { text } });
  await heading(id);
  const spelt = /<script>document.title=1<\/script>U\+202Egnp\.exe/;
  await page.getByRole('group', { name: 'Arguments' }).getByText(spelt).waitFor();
  await act(page, 'Approve', { Reason: text });
  await page.getByRole('region', { name: 'Failed at again' }).getByText(spelt).waitFor();
  await steps().getByText('echo', { exact: true }).click();
  await page.getByRole('group', { name: 'Output' }).getByText(spelt).waitFor();
  expect(await page.locator('#root').locator('img, script, b').count()).toBe(0);
});

test('a gate is decided by keyboard alone', async () => {
  const id = await visit('web-release');
  await heading('Approval for stage[0].deploy');
  const tabTo = async (locator) => {
    for (let presses = 0; !(await locator.evaluate((element) => element.matches(':focus-visible'))); presses++) {
      expect(presses).toBeLessThan(12);
      await page.keyboard.press('Tab');
    }
  };
  await tabTo(button(page, 'Reject'));
  await page.keyboard.press('Enter');
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  // The focus is back on the button.
  await page.keyboard.press('Enter');
  await tabTo(page.getByRole('textbox', { name: 'Reason' }));
  await page.keyboard.type('Not tonight.');
  await tabTo(button(page.getByRole('dialog'), 'Reject'));
  await page.keyboard.press('Enter');
  await hasStatus(page, 'Undone');
  expect((await lab.ends(id)).error.message).toContain('rejected by lee: Not tonight.');
});

test.each(['light', 'dark'])('an approver on a phone goes from the inbox to a decision, in %s', async (colorScheme) => {
  const id = await lab.sagas.start('web-release', { id: `a-long-id-with-no-end-${colorScheme}-${lab.taskQueue}` });
  await lab.gate(id, 'stage[0].deploy');
  const storageState = await page.context().storageState();
  const { page: phone, faults: own } = await openPage(browser, [origin], { ...PHONE, colorScheme, storageState });
  const expectFit = async () => {
    expect(await phone.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
    await expectAccessible(phone);
  };
  await phone.goto('/inbox');
  await phone.getByRole('link', { name: id }).tap();
  await phone.getByRole('region', { name: 'Steps' }).getByText('stage[0].verify').waitFor();
  expect(await phone.evaluate('getComputedStyle(document.body).colorScheme')).toBe(colorScheme);
  await expectFit();
  await button(phone, 'Approve').tap();
  await expectFit();
  await button(phone.getByRole('dialog'), 'Approve').tap();
  await heading('Approval for stage[1].deploy', phone);
  await button(phone, 'Switch between light and dark').tap();
  await phone.reload();
  expect(await phone.evaluate('getComputedStyle(document.body).colorScheme')).not.toBe(colorScheme);
  await phone.close();
  expect(own).toEqual([]);
});

test('a page that loses its server says so, and catches up', async () => {
  const id = await visit('web-release');
  await heading('Approval for stage[0].deploy');
  await page.route('**/api/**', (route) => route.abort());
  await lab.sagas.approve(id, 'stage[0].deploy', { actor: 'kim' });
  const warning = page.getByText('What you see may be out of date');
  await warning.waitFor();
  await lab.gate(id, 'stage[1].deploy');
  await page.unroute('**/api/**');
  await steps().getByText('stage[1].verify').waitFor();
  await page.getByRole('alert').first().waitFor({ state: 'detached' });
});
