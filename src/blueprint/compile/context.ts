import { byteSize, LIMITS, type JsonObject, type WorkerManifest } from '../../plan';
import { checkSchema } from '../check/schema';
import type { Field } from '../source/field';
import type { NamedFiles } from '../source/named';
import type { WorkKeys } from '../syntax/work';
import { compareVersions } from '../version';
import { listOf, quote, suggest } from '../wording';
import type { Manifest, Manifests } from './manifests';

/** What the steps of one blueprint share while it is compiled. */
export class Context {
  readonly workers = new Map<string, WorkerManifest>();
  private readonly schemas = new Map<unknown, JsonObject | undefined>();
  private planBytes = 0;

  constructor(
    readonly files: NamedFiles,
    private readonly manifests: () => Promise<Manifests>,
  ) {}

  /** The field holds a schema, or names a file that does. */
  schema(given: Field): JsonObject | undefined {
    const field = typeof given.value === 'string' ? this.files.open(given.value, 'schemas', given) : given;
    return field && this.schemas.getOrInsertComputed(field.value, () => checkSchema(field));
  }

  /** The manifest that a step or an undo names. */
  async manifest(owner: Field, { worker: name, worker_version: version }: WorkKeys): Promise<Manifest | undefined> {
    if (name === undefined) return undefined;
    const field = owner.at('worker');
    const { problems } = field.source;
    const { found, unread } = await this.manifests();
    const named = found.filter(({ pinned }) => pinned.name === name);
    const [chosen, next] = named
      .filter(({ pinned }) => version === undefined || pinned.version === version)
      .sort((a, b) => compareVersions(b.pinned.version, a.pinned.version));

    if (chosen) {
      if (next?.pinned.version === chosen.pinned.version) {
        const files = listOf([chosen.field.source.file, next.field.source.file], 'and');
        field.report('DUPLICATE_VERSION', `Both ${files} define this worker. Give one another name or version.`);
      }
      problems.adopt(chosen.field.source.problems);
      this.files.count(chosen.field.source, field);
    } else if (named.length > 0) {
      const versions = named.map(({ pinned }) => pinned.version ?? 'none');
      const message = `The worker ${quote(name)} has no such version. It has ${listOf(versions, 'and')}.`;
      owner.at('worker_version').report('UNKNOWN_WORKER', message);
    } else {
      const names = new Set(found.map(({ pinned }) => pinned.name));
      const advice = suggest(name, names, 'The workers are') || ' Put a file with "kind: worker" beside the blueprint.';
      field.report('UNKNOWN_WORKER', `No worker manifest in the folder is named ${quote(name)}.${advice}`);
      for (const each of unread) problems.adopt(each);
    }
    return chosen;
  }

  /** Puts a manifest in the Plan, and gives its key there. */
  pin({ pinned }: Manifest): string {
    const key = `${pinned.name}@${pinned.version ?? ''}`;
    this.workers.set(key, pinned);
    return key;
  }

  /** Counted as the Plan grows: a small file can hand a large `env` or schema to every one of its steps. */
  spend(part: unknown, by: Field): void {
    this.planBytes += byteSize(part);
    if (this.planBytes > LIMITS.planBytes) this.tooLarge(by);
  }

  tooLarge(by: Field): never {
    const cause = 'Each step holds its own copy of the aliases, files and settings that it uses';
    const message = `The plan passes 1.5 MiB here. ${cause}: make them smaller, or split the blueprint.`;
    return by.source.problems.halt(by.place(), 'LIMIT_EXCEEDED', message);
  }
}
