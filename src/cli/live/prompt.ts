import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasColour } from '../output';
import { render, type Text } from '../text';

const FLUSH_MS = 150;
const PASTE_MS = 30;

/** Writes past the screen, which holds back everything else while a person is asked. */
const write = process.stderr.write.bind(process.stderr);

export function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY && process.stdin.readable;
}

export function say(text: Text): void {
  write(`${render(text, hasColour(process.stderr))}\n`);
}

/** Shows something to decide on. Keys that were pressed before it could be read are thrown away. */
export async function present(text: Text): Promise<void> {
  say(text);
  const discard = (keys: Buffer): void => {
    if (keys.includes('\x03')) interrupt();
  };
  process.stdin.setRawMode(true).on('data', discard).resume();
  await sleep(FLUSH_MS);
  process.stdin.setRawMode(false).off('data', discard).pause();
}

/** A line from the person. There is none after Ctrl-C or Ctrl-D, or once `signal` aborts. */
export async function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  if (signal?.aborted) return undefined;
  const output = new Writable({ write: (chunk: Buffer, _encoding, done) => (write(chunk), done()) });
  Object.assign(output, { columns: process.stderr.columns });
  const reader = createInterface({ input: process.stdin, output, terminal: true, signal });
  const typed: string[] = [];
  const answer = await new Promise<string | undefined>((resolve) => {
    reader.on('close', () => resolve(undefined)).on('SIGINT', () => (reader.close(), interrupt()));
    // Lines that are pasted together are one answer.
    reader.on('line', (line) => {
      const count = typed.push(line);
      setTimeout(() => count === typed.length && resolve([...typed, reader.line].join('\n')), PASTE_MS);
    });
    reader.setPrompt(question);
    reader.prompt();
  });
  reader.close();
  if (answer === undefined) write('\n');
  return answer?.trim();
}

export async function confirm(text: Text, question: string): Promise<boolean> {
  await present(text);
  return /^y(es)?$/i.test((await ask(`${question} [y/N] `)) ?? '');
}

/** In raw mode, the terminal does not turn Ctrl-C into a signal. */
function interrupt(): void {
  process.kill(process.pid, 'SIGINT');
}
