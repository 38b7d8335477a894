import { openLab } from '../support/lab';
import { standIn, submit } from '../models/model';
import { eventually, folders, unique } from './support';

const folder = folders();
const MENU = /\[l\]ater\?$/;

test('running rows are redrawn in place, and what a step prints cannot drive the terminal', async () => {
  const here = folder({
    'x.yaml': `
steps:
  - {id: each, foreach: [a, b], parallel: 2, call: wait, compensation: {call: wait}}
  - {id: evil, run: 'printf "\\033]0;title\\007\\033[2J\\nok" >&2; exit 3'}`,
    'h.mjs': `
      import { existsSync } from 'node:fs';
      export default { async wait() { while (!existsSync('go')) await new Promise((r) => setTimeout(r, 20)); console.log('said'); } };`,
  });
  const terminal = here.terminal(['run', 'x.yaml', '--handlers', 'h.mjs']);
  await terminal.shows(/[⠋-⠿] each\[0\].*\n.*[⠀-⠿] each\[1\]/);
  here.write('go', '');
  expect(await terminal.ended).toEqual({ code: 1 });

  const screen = terminal.screen();
  const marks = screen.match(/^ {2}[✓✗↩⠀-⠿] (undo )?\S+/gm).map((line) => line.trim());
  expect([...marks.slice(0, 2).sort(), ...marks.slice(2)]).toEqual([
    '✓ each[0]',
    '✓ each[1]',
    '✗ evil',
    '↩ undo each[1]',
    '↩ undo each[0]',
  ]);
  expect(screen.match(/^said$/gm)).toHaveLength(4);
  expect(screen).toContain('\\u001b]0;title\\u0007\\u001b[2J');
  expect(terminal.raw).not.toMatch(new RegExp(String.raw`\x07|\x1b\]|\x1b\[2J`));
});

test('each gate is shown and asked, and keys pressed before it was shown decide nothing', async () => {
  const here = folder({
    'x.yaml': `
steps:
  - {id: wait, run: 'until [ -e go ]; do sleep 0.05; done'}
  - {id: deploy, foreach: [eu, us, asia], requires_approval: true, run: 'echo {{ .Item }} >> log'}`,
  });
  const id = unique('gates');
  const terminal = here.terminal(['run', 'x.yaml', '--id', id]);
  await terminal.shows(/[⠀-⠿] wait/);
  terminal.type('a\r');
  here.write('go', '');
  await terminal.shows(MENU);
  expect([terminal.screen(), here.lines('log')]).toEqual([expect.stringMatching(/echo '?eu'? >> log/), []]);
  terminal.type('a\r');

  // A gate that someone else decides is withdrawn, with whatever was half typed at it.
  await terminal.shows(/deploy\[1\] waits.*\[l\]ater\?$/s);
  terminal.type('a');
  expect((await here.run('approve', id, 'deploy[1]', '--actor', 'dana')).code).toBe(0);
  await terminal.shows(/deploy\[2\] waits.*\[l\]ater\?$/s);
  terminal.type('\r');
  await terminal.shows(/deploy\[2\] waits.*\[l\]ater\?.*\[l\]ater\?$/s);
  terminal.type('r\r');
  await terminal.shows(/Reason \(optional\):$/);
  terminal.type('too risky\r');
  expect(await terminal.ended).toEqual({ code: 1 });
  expect(terminal.screen()).toContain('rejected by lee: too risky');
  expect(here.lines('log')).toEqual(['eu', 'us']);
});

test('a reviewer revises, is told why an edit is refused, and edits again without losing it', async () => {
  const { env, requests } = await standIn(({ prompt }) =>
    submit({ text: prompt.includes('Make it\nshorter') ? 'hi' : 'hello' }),
  );
  const here = folder({
    'x.yaml': `
steps:
  - {id: draft, prompt: Greet., hitl: true, output_schema: {type: object, required: [text], properties: {text: {type: string}}}}
  - {id: send, run: 'echo {{ .Steps.draft.text }} >> log'}`,
    'editor.sh': `if grep -q txet "$1"; then echo '{"text": "hey"}'; else echo '{"txet": "hey"}'; fi > new && cp new "$1"`,
  });
  const terminal = here.terminal(['run', 'x.yaml'], { ...env, VISUAL: 'sh editor.sh' });
  await terminal.shows(/"hello".*\[l\]ater\?$/s);
  terminal.type('v\r');
  await terminal.shows(/Guidance:$/);
  terminal.type('Make it\rshorter\r');
  await terminal.shows(/"hi".*\[l\]ater\?$/s);
  terminal.type('e\r');
  await terminal.shows(/breaks the schema.*\[l\]ater\?$/s);
  terminal.type('e\r');
  expect(await terminal.ended).toEqual({ code: 0 });
  expect([here.lines('log'), requests.length]).toEqual([['hey'], 2]);
  expect(terminal.screen()).toMatch(/\$0\.000\d \(1,100 tokens\)/);
});

test('Ctrl-C at a question leaves the gate open', async () => {
  const here = folder({ 'x.yaml': 'steps: [{id: a, requires_approval: true, run: touch ran}]' });
  const terminal = here.terminal(['run', 'x.yaml']);
  await terminal.shows(MENU);
  terminal.type('\x03');
  expect([await terminal.ended, here.has('ran')]).toEqual([{ code: 130 }, false]);
  expect(terminal.screen()).toContain('is left as it is');
});

describe('against a worker', () => {
  let lab, here;
  beforeAll(async () => {
    const gated = `
on_failure: pause
steps:
  - {id: book, call: note, with: {text: book}, compensation: {call: note, with: {text: unbook}}}
  - {id: pay, requires_approval: true, call: note, with: {text: pay}}`;
    lab = await openLab({ blueprints: { gated } });
    here = folder();
  });
  afterAll(() => lab.close());

  test('approve decides only on the gate that it showed', async () => {
    const id = await lab.sagas.start('gated');
    const shown = await lab.gate(id, 'pay');
    const terminal = here.terminal(['approve', id, 'pay']);
    await terminal.shows(/"text": "pay".*Approve it\? \[y\/N\]$/s);
    await lab.sagas.reject(id, 'pay', { actor: 'dana' });
    await lab.status(id, 'PAUSED');
    await lab.sagas.resume(id, { actor: 'dana' });
    await eventually(async () => (await lab.gate(id, 'pay')).gate_id !== shown.gate_id);
    terminal.type('y\r');
    expect(await terminal.ended).toEqual({ code: 1 });
    expect(terminal.screen()).toContain(`gate ${shown.gate_id} is closed`);
    expect(lab.effects(id)).toEqual(['book']);
  });

  test('retry asks before it undoes anything, and Enter is a no', async () => {
    const id = await lab.sagas.start('gated');
    await lab.gate(id, 'pay');
    await lab.sagas.reject(id, 'pay', { actor: 'dana' });
    await lab.status(id, 'PAUSED');
    const terminal = here.terminal(['retry', id, 'book']);
    await terminal.shows(/undo +book\n.*repeat +book, pay\n.*\[y\/N\]$/);
    terminal.type('\r');
    expect(await terminal.ended).toEqual({ code: 1 });
    expect([(await lab.sagas.state(id)).status, lab.effects(id)]).toEqual(['PAUSED', ['book']]);
  });
});
