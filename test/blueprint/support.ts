import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { formatProblems, loadBlueprint, parseBlueprint } from '../../src/blueprint';

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true })));

/** A scratch folder with these files in it. */
export function folderOf(files) {
  const folder = mkdtempSync(join(tmpdir(), 'sagaloop-blueprint-'));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content as string);
  }
  return folder;
}

/** Loads text, as `saga.yaml` among `files` if there are any. */
export function load(text, files?) {
  return files ? loadBlueprint(join(folderOf({ ...files, 'saga.yaml': text }), 'saga.yaml')) : parseBlueprint(text);
}

export async function planOf(text, files?) {
  const { plan, problems } = await load(text, files);
  expect(formatProblems(problems)).toBe('');
  return plan;
}

/** The steps of a plan, by id. */
export async function stepsOf(text, files?) {
  const { nodes } = await planOf(text, files);
  return Object.fromEntries(nodes.flatMap(({ body }) => body).map((step) => [step.id, step]));
}

/** Each problem's code, and the text that its carets mark. */
export async function marksOf(text, files?) {
  const { problems } = await load(text, files);
  return problems.map(({ code, excerpt }) => `${code} ${excerpt?.marked ?? ''}`.trim());
}

/** A blueprint of steps in flow style, one a line. */
export function steps(...lines) {
  return `steps:\n${lines.map((line) => `  - {${line}}\n`).join('')}`;
}

/** Each case is a guarantee, a blueprint, its one problem as `marksOf` gives it, and a part of the message. */
export function refuses(cases) {
  test.each(cases.map(([name, ...rest]) => [name, rest]))('refuses %s', async (_, [text, mark, message, files]) => {
    const { plan, problems } = await load(text, files);
    expect(problems.map(({ code, excerpt }) => `${code} ${excerpt?.marked ?? ''}`.trim())).toEqual([mark]);
    expect(problems[0].message).toContain(message);
    expect(plan).toBeUndefined();
  });
}
