export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testTimeout: 60_000,
  transform: { '\\.(ts|js)$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // The CEL library is published only as ES modules.
  transformIgnorePatterns: ['/node_modules/(?!@marcbachmann/cel-js/)', '<rootDir>/dist/'],
};
