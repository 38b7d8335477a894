export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testTimeout: 60_000,
  globalSetup: '<rootDir>/test/support/setup.mjs',
  globalTeardown: '<rootDir>/test/support/teardown.mjs',
  transform: { '\\.(ts|js)$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // These libraries are published only as ES modules.
  transformIgnorePatterns: [
    '/node_modules/(?!@marcbachmann/cel-js/|unbash/|openid-client/|oauth4webapi/|jose/)',
    '<rootDir>/dist/',
  ],
};
