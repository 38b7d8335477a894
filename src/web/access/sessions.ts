import { createHash, randomBytes } from 'node:crypto';

const MAX_SESSIONS = 10_000;

/** Hands out secrets, and remembers what each stands for. */
export class Sessions<T> {
  // Keyed by digest, so that the time a look-up takes says nothing of a secret.
  private readonly held = new Map<string, { value: T; expiresAt: number }>();

  constructor(private readonly seconds = Infinity) {}

  open(value: T): string {
    for (const [key, { expiresAt }] of this.held) {
      if (expiresAt > Date.now() && this.held.size < MAX_SESSIONS) break;
      this.held.delete(key);
    }
    const secret = randomBytes(32).toString('base64url');
    this.held.set(digest(secret), { value, expiresAt: Date.now() + this.seconds * 1000 });
    return secret;
  }

  find(secret = ''): T | undefined {
    const session = this.held.get(digest(secret));
    return session && session.expiresAt > Date.now() ? session.value : undefined;
  }

  /** Ends a session, and gives what it stood for. */
  take(secret = ''): T | undefined {
    const value = this.find(secret);
    this.held.delete(digest(secret));
    return value;
  }
}

function digest(secret: string): string {
  return createHash('sha256').update(secret).digest('base64');
}
