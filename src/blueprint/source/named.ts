import { isAbsolute, join } from 'node:path';
import { LIMITS } from '../../plan';
import { nearest, quote } from '../wording';
import { Field, type Source } from './field';
import { identityOf, isInside, kindOfPath, namesIn, readText, TOO_LARGE } from './files';
import { parseYaml } from './yaml';

type Shelf = 'prompts' | 'policies' | 'schemas' | 'compensations';

/** The files that one blueprint names. Each is read once, and counts toward the blueprint's size. */
export class NamedFiles {
  /** By their identity. */
  readonly sizes = new Map<string, number>();
  private readonly fields = new Map<string, Field | undefined>();
  private bytes: number;

  constructor(
    private readonly blueprint: Source,
    private readonly folder: string | undefined,
  ) {
    this.bytes = Buffer.byteLength(blueprint.text);
  }

  /** A prompt is text, and any other file is YAML or JSON. Undefined, with the cause reported, if it cannot be had. */
  open(name: string, shelf: Shelf, by: Field): Field | undefined {
    const key = `${shelf}/${name}`;
    if (!this.fields.has(key)) {
      const source = this.read(name, shelf, by);
      this.fields.set(key, source && (shelf === 'prompts' ? Field.ofText(source) : parseYaml(source)));
    }
    return this.fields.get(key);
  }

  count({ file, text }: Source, by: Field): void {
    const identity = identityOf(file);
    if (this.sizes.has(identity)) return;
    const bytes = Buffer.byteLength(text);
    this.sizes.set(identity, bytes);
    this.bytes += bytes;
    if (this.bytes > LIMITS.blueprintBytes) {
      this.blueprint.problems.halt(by.place(), 'LIMIT_EXCEEDED', `This brings it to ${this.bytes} bytes. ${TOO_LARGE}`);
    }
  }

  private read(name: string, shelf: Shelf, by: Field): Source | undefined {
    const file = this.find(name, shelf, by);
    if (file === undefined) return undefined;
    const text = readText(file);
    if (typeof text !== 'string') {
      by.report(text.code, `${quote(name)}: ${text.message}`);
      return undefined;
    }
    const source = { file, text, problems: this.blueprint.problems };
    this.count(source, by);
    return source;
  }

  private find(name: string, shelf: Shelf, by: Field): string | undefined {
    const { folder } = this;
    if (folder === undefined) {
      by.report(
        'FILE_NOT_FOUND',
        `A blueprint given as text has no folder to find ${quote(name)} in. Give its "file".`,
      );
      return undefined;
    }
    const places = [folder, join(folder, shelf)];
    const beside = join(folder, name);
    const leaves = isAbsolute(name) || !isInside(folder, beside);
    const file = leaves ? undefined : places.map((at) => join(at, name)).find((at) => kindOfPath(at) === 'file');
    if (leaves || (file !== undefined && !isInside(folder, file))) {
      by.report('OUTSIDE_FOLDER', `${quote(name)} leads outside the blueprint's folder. Keep the file itself in it.`);
      return undefined;
    }
    if (file === undefined) {
      const near = nearest(name, places.flatMap(namesIn));
      const advice = near === undefined || near === name ? 'Create it there.' : `Did you mean ${quote(near)}?`;
      by.report('FILE_NOT_FOUND', `There is no file ${quote(name)} beside the blueprint or under ${shelf}/. ${advice}`);
    }
    return file;
  }
}
