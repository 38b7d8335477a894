import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Opens text in the user's editor. Gives nothing if the editor fails, which is how one is told to abort. */
export async function editText(text: string): Promise<string | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'sagaloop-edit-'));
  const file = join(folder, 'output.json');
  try {
    await writeFile(file, text);
    // As for git, the setting is a command line, such as "code --wait".
    const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
    const child = spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: [0, 2, 2] });
    const [code] = (await once(child, 'exit')) as [number | null];
    return code === 0 ? await readFile(file, 'utf8') : undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
