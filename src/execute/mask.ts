import { isObject, type Json } from '../plan';

const MASK = '***';

/** Hides the values that were read from the worker's environment. */
export class Mask {
  /** In bytes. A reader that cuts a text needs this much beyond the cut, to see a secret that crosses it. */
  readonly longest: number;
  private readonly forms: string[];

  constructor(secrets: string[]) {
    // A secret from a file often ends in a newline that a script drops, and a script may print it inside JSON.
    const forms = secrets
      .map((secret) => secret.trim())
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
    this.forms = [...new Set(forms)].filter(Boolean);
    this.longest = Math.max(0, ...this.forms.map((form) => Buffer.byteLength(form)));
  }

  /** Gives the text from `start` to `end`, without any part of a secret. */
  text(text: string, start = 0, end = text.length): string {
    let masked = '';
    let at = start;
    for (const [from, to] of this.find(text)) {
      if (to <= at || from >= end) continue;
      masked += text.slice(at, Math.max(at, from)) + MASK;
      at = to;
    }
    return masked + text.slice(at, end);
  }

  /** Masks strings and keys. A number that gives a secret away becomes a string. */
  json(value: Json): Json {
    if (!this.forms.length) return value;
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') {
      return this.forms.some((form) => String(value).includes(form) || Number(form) === value) ? MASK : value;
    }
    if (Array.isArray(value)) return value.map((item) => this.json(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)]));
  }

  private find(text: string): [number, number][] {
    const found: [number, number][] = [];
    for (const form of this.forms) {
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + form.length))
        found.push([at, at + form.length]);
    }
    return found.sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  }
}
