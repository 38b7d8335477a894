import type * as z from 'zod';
import type { ToolSource, WorkerManifest } from '../../plan';
import { Problems } from '../problem';
import type { Field, Source } from '../source/field';
import { identityOf, isInside, listYaml, readText } from '../source/files';
import { parseYaml } from '../source/yaml';
import { MANIFEST, type TOOL_SOURCE } from '../syntax/manifest';
import { read } from '../syntax/read';
import { quote } from '../wording';

export interface Manifest {
  field: Field;
  pinned: WorkerManifest;
  model?: string;
  temperature?: number;
  system?: string;
  undoSystem?: string;
}

/** The worker manifests of one folder. Each keeps its own problems, which matter only to the blueprints that use it. */
export interface Manifests {
  found: Manifest[];
  /** Files that look like manifests, but have no name to be found by. */
  unread: Problems[];
}

export function isManifest(root: Field): boolean {
  return root.at('kind').value === 'worker';
}

export async function manifestsIn(folder: string): Promise<Manifests> {
  const manifests: Manifests = { found: [], unread: [] };
  const files = listYaml(folder);
  for (const file of new Map((Array.isArray(files) ? files : []).map((each) => [identityOf(each), each])).values()) {
    const text = isInside(folder, file) && readText(file);
    // Most files are blueprints, which need not be parsed to be ruled out.
    if (typeof text !== 'string' || !/kind["']? *:\s+["']?worker|"kind":"worker"/.test(text)) continue;
    const source: Source = { file, text, problems: new Problems() };
    const manifest = await source.problems.during(() => {
      const root = parseYaml(source);
      return root && isManifest(root) ? readManifest(root) : undefined;
    });
    if (manifest) manifests.found.push(manifest);
    else manifests.unread.push(source.problems);
  }
  return manifests;
}

export function readManifest(field: Field): Manifest | undefined {
  const keys = read(field, MANIFEST) ?? {};
  const { name, provider, model_name: modelName } = keys;
  if (field.lacks('name')) field.report('MISSING_KEY', 'A worker manifest needs a "name", which steps know it by.');
  if (field.lacks('provider') !== field.lacks('model_name')) {
    field.report('MISSING_KEY', 'A worker manifest needs both "provider" and "model_name", or neither.');
  }
  const seen = new Set<string>();
  const toolSources = (keys.tool_sources ?? []).map((source, index) => {
    const at = field.at('tool_sources').at(index);
    if (seen.has(source.name)) at.at('name').report('DUPLICATE_ID', 'Another tool source has this name. Rename one.');
    seen.add(source.name);
    return toolSourceOf(at, source);
  });
  if (name === undefined) return undefined;
  return {
    field,
    pinned: { name, version: keys.version ?? null, toolSources },
    model: provider && modelName && `${provider}/${modelName}`,
    temperature: keys.temperature,
    system: keys.system_prompt,
    undoSystem: keys.compensation_prompt,
  };
}

function toolSourceOf(field: Field, keys: z.infer<typeof TOOL_SOURCE>): ToolSource {
  const { name, transport = field.has('url') ? 'streamable_http' : 'stdio', command = '', url = '' } = keys;
  const needed = transport === 'stdio' ? 'command' : 'url';
  if (field.lacks(needed)) field.report('MISSING_KEY', `A tool source over ${transport} needs ${quote(needed)}.`);
  if (transport === 'stdio') {
    field.refuse(['url', 'headers'], 'does not go with the stdio transport. Remove it, or change "transport".');
    return { name, transport, command, args: keys.args ?? [], env: keys.env ?? {}, envInherit: keys.env_inherit ?? [] };
  }
  field.refuse(['command', 'args', 'env', 'env_inherit'], 'goes only with the stdio transport. Remove it.');
  if (url && !url.includes('${') && !(/^https?:\/\//i.test(url) && URL.canParse(url))) {
    field.at('url').report('BAD_VALUE', '"url" must be an address that starts with http:// or https://.');
  }
  return { name, transport, url, headers: keys.headers ?? {} };
}
