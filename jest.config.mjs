import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testTimeout: 60_000,
  // Tests spend much of their time waiting, so even a small machine gains from two at once.
  maxWorkers: Math.max(2, availableParallelism() >> 1),
  globalSetup: '<rootDir>/test/support/setup.mjs',
  globalTeardown: '<rootDir>/test/support/teardown.mjs',
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'esnext' } }] },
};
