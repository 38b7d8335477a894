import { hasColour } from '../output';
import { render, type Text } from '../text';

const FRAME_MS = 100;
const MAX_LINES = 10;
/** With wrapping off, each line takes one row of the terminal, so it is known how many to erase. */
const NO_WRAP = '\x1b[?7l';
const WRAP = '\x1b[?7h';

type Write = (chunk: string | Uint8Array, ...rest: unknown[]) => boolean;

/**
 * A few lines at the foot of a terminal, redrawn in place. Whatever else is written to stderr scrolls above them.
 * Off a terminal it draws nothing.
 */
export class Screen {
  private readonly write = process.stderr.write.bind(process.stderr) as Write;
  private readonly timer?: NodeJS.Timeout;
  private draw: (frame: number) => Text[] = () => [];
  private frame = 0;
  private height = 0;
  /** Someone's line is unfinished, and drawing now would erase it later. */
  private midLine = false;
  /** What was written while a person was being asked. */
  private held?: (string | Uint8Array)[];

  constructor() {
    if (!process.stderr.isTTY || process.env.TERM === 'dumb') return;
    process.stderr.write = ((chunk, ...rest) => this.scroll(chunk, rest)) satisfies Write;
    this.timer = setInterval(() => this.redraw(), FRAME_MS).unref();
  }

  show(draw: (frame: number) => Text[]): void {
    this.draw = draw;
  }

  /** Gives `use` the terminal to itself. It must write through `terminal`. */
  async hold<T>(use: () => Promise<T>): Promise<T> {
    this.erase();
    this.held = [];
    try {
      return await use();
    } finally {
      const { held } = this;
      this.held = undefined;
      for (const chunk of held) this.scroll(chunk, []);
    }
  }

  close(): void {
    clearInterval(this.timer);
    this.erase();
    process.stderr.write = this.write;
  }

  private scroll(chunk: string | Uint8Array, rest: unknown[]): boolean {
    if (this.held) {
      this.held.push(chunk);
      return this.write('', ...rest);
    }
    this.erase();
    if (chunk.length > 0) this.midLine = chunk.at(-1) !== '\n' && chunk.at(-1) !== 0x0a;
    return this.write(chunk, ...rest);
  }

  private redraw(): void {
    if (this.held || this.midLine) return;
    const room = Math.max(1, Math.min(MAX_LINES, (process.stderr.rows || 24) - 2));
    const all = this.draw(this.frame++);
    const shown = all.length > room ? [...all.slice(0, room - 1), `… and ${all.length - room + 1} more`] : all;
    const text = shown.map((line) => `${render(line, hasColour(process.stderr))}\n`).join('');
    this.erase(text && NO_WRAP + text + WRAP);
    this.height = shown.length;
  }

  private erase(replacement = ''): void {
    const output = (this.height > 0 ? `\x1b[${this.height}F\x1b[J` : '') + replacement;
    if (output) this.write(output);
    this.height = 0;
  }
}
