import { RESULT_BYTES, returned, schemaOf, type Tool } from './tool';
import { locate, readText, writeText } from './workdir';

const PATH = { type: 'string', description: 'Relative to the working directory.' };
const DEFAULT_LINES = 2000;
/** Leaves room for the line that says where to go on. */
const PAGE_BYTES = RESULT_BYTES - 200;

export const read: Tool = {
  description: 'Reads a text file. A long file comes in parts.',
  schema: schemaOf(
    { path: PATH },
    {
      offset: { type: 'integer', minimum: 1, description: 'The first line to read, counting from 1.' },
      limit: { type: 'integer', minimum: 1, description: 'How many lines to read.' },
    },
  ),
  writes: false,
  async run(args, { setting: { workdir, mask } }) {
    const { path, offset = 1, limit = DEFAULT_LINES } = args as { path: string; offset?: number; limit?: number };
    // Masked first, or a secret of several lines could be read a line at a time.
    const lines = mask.text(await readText(await locate(workdir, path))).split(/(?<=\n)/);
    if (offset > lines.length) throw new Error(`${path} has only ${lines.length} lines`);
    let bytes = 0;
    const page = lines
      .slice(offset - 1, offset - 1 + limit)
      .filter((line, index) => (bytes += Buffer.byteLength(line)) <= PAGE_BYTES || index === 0);
    const next = offset + page.length;
    const more = next > lines.length ? '' : `[The file has ${lines.length} lines. Read on with offset ${next}.]`;
    return returned(page.join('') + more);
  },
};

export const write: Tool = {
  description: 'Writes a whole file, and creates its folders.',
  schema: schemaOf({ path: PATH, content: { type: 'string' } }),
  writes: true,
  async run(args, { setting }) {
    const { path, content } = args as { path: string; content: string };
    const place = await locate(setting.workdir, path);
    const old = await readText(place).catch(() => '');
    if (setting.mask.text(old) !== old) {
      throw new Error(`${path} holds a secret that you see as ***, and would lose it. Change the rest with edit`);
    }
    await writeText(place, content);
    return returned(`Wrote ${path}.`);
  },
};

export const edit: Tool = {
  description: 'Replaces exact text in a file. The text must occur once, unless replace_all is set.',
  schema: schemaOf(
    { path: PATH, old_string: { type: 'string', minLength: 1 }, new_string: { type: 'string' } },
    { replace_all: { type: 'boolean' } },
  ),
  writes: true,
  async run(args, { setting }) {
    const given = args as { path: string; old_string: string; new_string: string; replace_all?: boolean };
    const place = await locate(setting.workdir, given.path);
    return inTurn(async () => {
      const pieces = (await readText(place)).split(given.old_string);
      const count = pieces.length - 1;
      if (count === 0) throw new Error(`old_string is not in ${given.path}. Read the file, and quote it exactly`);
      if (count > 1 && !given.replace_all) {
        throw new Error(`old_string is in ${given.path} ${count} times. Quote more of it, or set replace_all`);
      }
      await writeText(place, pieces.join(given.new_string));
      return returned(`Made ${count} ${count === 1 ? 'change' : 'changes'} to ${given.path}.`);
    });
  },
};

let lastEdit: Promise<unknown> = Promise.resolve();

/** Parallel rows may edit one file, and the later would write over the earlier's change. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  return (lastEdit = lastEdit.then(work, work));
}
