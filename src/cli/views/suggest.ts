/** Spells a command that reaches the same server as this one. */
export type Suggest = (...words: string[]) => string;

/** A line that is safe to paste into a shell, whatever the words hold. */
export function commandLine(words: string[]): string {
  const quoted = words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`));
  // Run through npm, it is most likely not on the PATH of the shell.
  return [process.env.npm_command ? 'npx sagaloop' : 'sagaloop', ...quoted].join(' ');
}
