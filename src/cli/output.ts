import { disarm, render, type Text } from './text';

/** How a command ends. `--json` prints `json`; otherwise `text` is printed. */
export interface Result {
  json: unknown;
  text: Text;
  /** 0, the default: done. 1: the saga failed, or the request was refused. 2: bad usage, blueprint or input. */
  exitCode?: number;
}

const writeStdout = process.stdout.write.bind(process.stdout);

/** Keeps stdout for the result. Whatever else writes there, such as a handler's `console.log`, goes to stderr. */
export function reserveStdout(): void {
  process.stdout.write = (...args: unknown[]) => process.stderr.write(...(args as [string]));
}

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}

/** Progress and advice, which go to stderr. */
export function note(text: Text): void {
  process.stderr.write(`${render(text, hasColour(process.stderr))}\n`);
}

export function jsonText(value: unknown, space?: number): string {
  return disarm(JSON.stringify(value, undefined, space));
}

export function print({ json, text }: Result, asJson: boolean): void {
  const output = asJson ? jsonText(json, process.stdout.isTTY ? 2 : 0) : render(text, hasColour(process.stdout));
  if (output) writeStdout(`${output}\n`);
}

/** Exits once all output has left, whatever a user's handlers still hold open. */
export async function exit(code: number): Promise<never> {
  await Promise.all([
    new Promise((done) => writeStdout('', done)),
    new Promise((done) => process.stderr.write('', done)),
  ]);
  process.exit(code);
}
