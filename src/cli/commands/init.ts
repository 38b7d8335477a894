import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { messageOf } from '../../plan';
import { defineCommand } from '../command';
import { badUsage, CliError } from '../errors';
import { lines } from '../text';
import { commands } from '../views/saga';
import { commandLine } from '../views/suggest';

const STARTER = 'hello.yaml';

export const init = defineCommand({
  usage: 'init [dir]',
  summary: 'Write a starter blueprint, with a loop, a gate and an undo',
  details: 'It is linked to the schema of blueprints, for completion in editors. No file is ever overwritten.',
  examples: ['init', 'init my-sagas'],
  async run(given: string | undefined) {
    const dir = given ?? '.';
    const file = join(dir, STARTER);
    if (existsSync(file)) throw new CliError('ALREADY_EXISTS', `${file} is there already, and is left as it is.`, 1);
    const starter = await readFile(join(__dirname, '../examples/starter', STARTER), 'utf8');
    await mkdir(dir, { recursive: true }).catch((thrown: unknown) => {
      throw badUsage(`${dir} cannot be made a folder: ${messageOf(thrown)}`);
    });
    const schema = relative(await realpath(dir), join(__dirname, 'blueprint.schema.json'));
    await writeFile(
      file,
      starter.replace(/(?<=\$schema=).*/, () => encodeURI(schema)),
      { flag: 'wx' },
    );
    return {
      json: { files: [file] },
      text: lines([
        `Wrote ${file}. Run it, see it undo itself, or serve it with a web page:`,
        commands([
          commandLine(['run', file]),
          commandLine(['run', file, '--input', '{"fail": true}']),
          commandLine(['dev', dir]),
        ]),
      ]),
    };
  },
});
