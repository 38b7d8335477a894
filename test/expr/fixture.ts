import type { Analysis, Scope } from '../../src/expr';

export function scopeWith(input, more: Partial<Scope> = {}): Scope {
  const result = (output) => ({ output, facts: output });
  return {
    input,
    steps: { check: result({ ok: false, list: [1, 2] }), 'post-comment': result({ id: 7 }), skipped: undefined },
    loops: { repair: { iteration: 2, max_iterations: 4, status: 'running' } },
    saga: { id: 'order-1', trace_id: 'trace', namespace: 'shop', status: 'RUNNING' },
    step: { id: 'pay', name: 'pay', kind: 'commit', idempotency_key: 'key' },
    workdir: '',
    loop: { id: 'repair', iteration: 2, max_iterations: 4 },
    ...more,
  };
}

export function readsOf({ references, problems }: Analysis) {
  expect(problems).toEqual([]);
  return references.map(({ root, path }) => [root, ...path.map(({ key }) => key)].join(' '));
}

export const numbers = (length: number) => Array.from({ length }, (_, i) => i);
