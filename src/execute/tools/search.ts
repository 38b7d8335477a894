import { basename, relative } from 'node:path';
import { compileRegex } from '../../expr/regex';
import { clip } from '../../plan';
import { returned, schemaOf, type Tool, type ToolResult } from './tool';
import { filesIn, locate, readText } from './workdir';

const MOST_MATCHES = 200;
const LONGEST_LINE = 250;
const FOLDER = { type: 'string', description: 'Where to look. By default, the whole working directory.' };
const SCOPE = 'Links, .git and node_modules are passed over.';

export const glob: Tool = {
  description: `Lists the files whose paths match a pattern, such as src/**/*.{js,ts}. ${SCOPE}`,
  schema: schemaOf({ pattern: { type: 'string' } }, { path: FOLDER }),
  writes: false,
  async run(args, { setting, signal }) {
    const { pattern, path = '.' } = args as { pattern: string; path?: string };
    const start = await locate(setting.workdir, path);
    const matches = globMatcher(pattern);
    const found: string[] = [];
    for await (const { real, name } of filesIn(start, signal)) {
      if (matches(relative(start.real, real)) && found.push(name) > MOST_MATCHES) break;
    }
    return listing(found);
  },
};

export const grep: Tool = {
  description: `Finds the lines that match an RE2 regular expression, as path:line:text. Start it with (?i) to ignore case. ${SCOPE}`,
  schema: schemaOf(
    { pattern: { type: 'string' } },
    { path: FOLDER, glob: { type: 'string', description: 'Search only such files, as in *.ts or src/**/*.go.' } },
  ),
  writes: false,
  async run(args, { setting: { workdir, mask }, signal }) {
    const { pattern, path = '.', glob: only = '**' } = args as { pattern: string; path?: string; glob?: string };
    const start = await locate(workdir, path);
    const regex = compileRegex(pattern);
    const wanted = globMatcher(only.includes('/') ? only : `**/${only}`);
    const found: string[] = [];
    let unread = 0;
    for await (const file of filesIn(start, signal)) {
      if (!wanted(relative(start.real, file.real) || basename(file.real))) continue;
      const text = await readText(file).catch(() => void (unread += 1));
      for (const [index, line] of (text ? mask.text(text).split(/\r?\n/) : []).entries()) {
        if (!regex.test(line)) continue;
        if (found.push(`${file.name}:${index + 1}:${clip(line, LONGEST_LINE)}`) > MOST_MATCHES) return listing(found);
      }
    }
    return listing(found, unread > 0 ? [`[Files not searched, being binary, too large or unreadable: ${unread}]`] : []);
  },
};

function listing(found: string[], notes: string[] = []): ToolResult {
  if (found.length === 0) return returned(['Nothing matches.', ...notes].join('\n'));
  const more = found.length > MOST_MATCHES ? [`[Only the first ${MOST_MATCHES} are shown. Narrow the search.]`] : [];
  return returned([...found.slice(0, MOST_MATCHES), ...more, ...notes].join('\n'));
}

const WILDCARDS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

/** Through RE2, because a model writes the pattern, and the usual libraries backtrack. */
function globMatcher(pattern: string): (path: string) => boolean {
  const regex = compileRegex(globSource(pattern.replace(/^\.\//, '')));
  return (path) => regex.testExact(path);
}

function globSource(pattern: string): string {
  return pattern.replace(/\\.|\*\*\/?|\[[^\]]+\]|\{[^{}]*\}|[*?.+^$()|[\]{}\\]/g, (token) => {
    if (token.length === 1 || token.startsWith('*')) return WILDCARDS[token] ?? `\\${token}`;
    if (token.startsWith('{')) return `(?:${token.slice(1, -1).split(',').map(globSource).join('|')})`;
    return token.replace(/^\[!/, '[^');
  });
}
