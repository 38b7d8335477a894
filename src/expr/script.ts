import type { Quoting, RenderedScript, Script } from '../plan';
import type { Scope } from './scope';
import { writeTemplate } from './template';

/** Linux allows 128 KiB in one argument, and a character may take three bytes. */
const ARGUMENT_LENGTH = 40_000;

export function renderScript({ template, slots }: Script, scope: Scope): RenderedScript {
  const parts: RenderedScript['parts'] = [];
  let code = '';
  writeTemplate(template, scope, (text, action) => {
    if (text.includes('\0')) {
      const culprit = action ? template.slice(...action.span) : 'the script';
      throw new Error(`${culprit} holds a NUL character, which no shell can carry`);
    }
    const slot = action ? slots?.[action.slot] : 'raw';
    if (!slot) throw new Error('this script was not checked by the loader');
    if (slot === 'raw') code += text;
    else if (slot === 'raw-literal') code += escapeHeredoc(text);
    else {
      parts.push(disarm(code, slot), [slot, text]);
      code = '';
    }
  });
  return { parts: [...parts, code].filter((part) => part !== '') };
}

/** Keeps a final backslash or `$` from acting on whatever is put in the value's place. */
function disarm(code: string, quoting: Quoting): string {
  if (quoting === 'single' || quoting === 'comment') return code;
  if (trailing(code, '\\') % 2) return quoting === 'bare' || quoting === 'operand' ? code.slice(0, -1) : `${code}\\`;
  const dollars = trailing(code, '$');
  if (!dollars || quoting === 'ansi') return code;
  const escaped = trailing(code.slice(0, -dollars), '\\') % 2;
  return (dollars - escaped) % 2 ? `${code.slice(0, -1)}\\$` : code;
}

function trailing(text: string, character: string): number {
  let count = 0;
  while (text.at(-1 - count) === character) count++;
  return count;
}

export function escapeHeredoc(text: string): string {
  return text.replace(/[\\$`]/g, '\\$&');
}

const PLAIN = /^[\w@%+./:-]+$/;
const inSingle = (text: string): string => text.replaceAll("'", "'\\''");
const inDouble = (text: string): string => text.replace(/[\\$`"]/g, '\\$&');

const QUOTINGS: Record<Quoting, { expand(variable: string): string; show(value: string): string }> = {
  bare: { expand: (v) => `"${v}"`, show: (value) => (PLAIN.test(value) ? value : `'${inSingle(value)}'`) },
  operand: { expand: (v) => `"${v}"`, show: (value) => `"${value}"` },
  double: { expand: (v) => v, show: inDouble },
  single: { expand: (v) => `'"${v}"'`, show: inSingle },
  ansi: { expand: (v) => `'"${v}"$'`, show: (value) => value.replace(/[\\']/g, '\\$&') },
  heredoc: { expand: (v) => v, show: escapeHeredoc },
  comment: { expand: () => '', show: (value) => JSON.stringify(value) },
};

/** Gives code that names each value as a variable, unless `inline` allows it, and the code that sets those variables. */
function assemble(
  { parts }: RenderedScript,
  inline: (quoting: Quoting, value: string, before: string) => boolean,
): { assignments: string; code: string } {
  const names = new Map<string, string>();
  const code = parts.map((part, index) => {
    if (typeof part === 'string') return part;
    const [quoting, value] = part;
    const before = parts[index - 1];
    if (inline(quoting, value, typeof before === 'string' ? before.slice(-200) : ''))
      return QUOTINGS[quoting].show(value);
    const name = names.get(value) ?? `_sagaloop_${names.size + 1}`;
    names.set(value, name);
    // With the "?", a function exported to another shell fails there, and does not run on an empty value.
    return QUOTINGS[quoting].expand(`\${${name}?}`);
  });
  const assignments = [...names].map(([value, name]) => `${name}='${inSingle(value)}'\n`);
  return { assignments: assignments.join(''), code: code.join('') };
}

/** What the shell is given. No value is in `code`, so none can change how it is parsed. */
export function runnableScript(rendered: RenderedScript): { assignments: string; code: string } {
  const { assignments, code } = assemble(rendered, () => false);
  if (code.length <= ARGUMENT_LENGTH) return { assignments, code };
  return { assignments: `${assignments}_sagaloop_code='${inSingle(code)}'\n`, code: 'eval "$_sagaloop_code"' };
}

/** A script that does the same, with each value written in its place wherever that cannot mislead a reader. */
export function showScript(rendered: RenderedScript): string {
  const { assignments, code } = assemble(rendered, (quoting, value, before) => {
    // Bash marks its own quoting with \x01 and \x7f, and shells differ on escapes inside an expansion.
    if (/\$\w+$/.test(before) || /[^\P{Cc}\n\t]/u.test(value)) return false;
    if (quoting === 'operand') return PLAIN.test(value);
    // No line with a space in it can be taken for the end of a heredoc.
    const line = before.slice(before.lastIndexOf('\n') + 1) + value;
    return quoting !== 'heredoc' || (line.includes(' ') && !/[\n\t]/.test(value));
  });
  return assignments + code;
}
