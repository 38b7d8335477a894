import type { ToolSource } from '../../plan';
import { likelySecrets, partsOfAddress } from '../secrets';

/** A tool source, as it is on this worker. */
export type Server = {
  name: string;
  /** Hidden in results and in errors. */
  secrets: string[];
  /** Hidden in errors too. */
  address: string[];
} & (
  | { transport: 'stdio'; command: string; args: string[]; env: Record<string, string> }
  | { transport: 'streamable_http' | 'sse'; url: string; headers: Record<string, string> }
);

/** Throws if an `${ENV:NAME}` is not set. */
export function resolveServer(source: ToolSource): Server {
  const { name } = source;
  const secrets: string[] = [];

  const fill = (text: string): string =>
    text.replace(/\$\{ENV:([^}]*)\}/g, (_, variable: string) => {
      const value = process.env[variable];
      if (typeof value !== 'string') {
        throw new Error(`the MCP server "${name}" needs ${variable}, which is not set in the worker's environment`);
      }
      secrets.push(value);
      return value;
    });
  const fillAll = (texts: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, fill(text)]));

  if (source.transport !== 'stdio') {
    const url = fill(source.url);
    const address = url === source.url ? [] : partsOfAddress(url);
    return { name, secrets, address, transport: source.transport, url, headers: fillAll(source.headers) };
  }
  const inherited = Object.fromEntries(
    Object.entries(process.env).filter(([variable]) => source.envInherit.includes(variable)),
  ) as Record<string, string>;
  secrets.push(...likelySecrets(Object.values(inherited)));
  const env = { ...inherited, ...fillAll(source.env) };
  return {
    name,
    secrets,
    address: [],
    transport: 'stdio',
    command: fill(source.command),
    args: source.args.map(fill),
    env,
  };
}
