import { availableParallelism } from 'node:os';

/** Jest loads these only once they are CommonJS. */
const ONLY_ESM = [
  '@ai-sdk',
  '@marcbachmann/cel-js',
  '@workflow/serde',
  'eventsource-parser',
  'fast-check',
  'pure-rand',
  'hono',
  'jose',
  'oauth4webapi',
  'openid-client',
  'unbash',
];

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testTimeout: 60_000,
  // Tests spend much of their time waiting, so even a small machine gains from two at once.
  maxWorkers: Math.max(2, availableParallelism() >> 1),
  globalSetup: '<rootDir>/test/support/setup.mjs',
  globalTeardown: '<rootDir>/test/support/teardown.mjs',
  transform: { '\\.(ts|js)$': ['@swc/jest', { jsc: { target: 'esnext' } }] },
  transformIgnorePatterns: [`/node_modules/(?!(${ONLY_ESM.join('|')})/)`, '<rootDir>/dist/'],
};
