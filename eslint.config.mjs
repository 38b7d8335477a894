import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

/** Each part of the product, and the parts that it may import. docs/architecture.md says why. */
const LAYERS = {
  'src/plan': [],
  'src/expr': ['plan'],
  'src/blueprint': ['expr', 'plan'],
  'src/engine': ['expr', 'plan'],
  'src/execute': ['expr', 'plan'],
  'src/archive': ['plan'],
  workflows: ['engine', 'archive', 'plan'],
  activities: ['execute', 'archive', 'plan'],
  'src/simulator': ['blueprint', 'engine', 'execute', 'expr', 'plan'],
  'src/client': ['archive', 'plan'],
  'src/worker': ['blueprint', 'activities', 'archive', 'plan'],
  'src/web': ['client', 'worker', 'simulator', 'blueprint', 'plan'],
  'src/cli': ['web', 'client', 'worker', 'simulator', 'blueprint', 'plan'],
};
const WITHOUT_TEMPORAL = ['plan', 'expr', 'blueprint', 'engine', 'execute', 'simulator'];
const PURE = ['plan', 'expr', 'engine', 'workflows'];

const nameOf = (folder) => folder.replace('src/', '');

function importRules([folder, allowed]) {
  const name = nameOf(folder);
  const others = Object.keys(LAYERS)
    .map(nameOf)
    .filter((other) => other !== name && !allowed.includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(src/)?(${others.join('|')})(/|$)`,
      message: `${folder} may import only: ${allowed.join(', ') || 'nothing of ours'}.`,
    },
  ];
  if (WITHOUT_TEMPORAL.includes(name))
    patterns.push({ regex: '^@temporalio/', message: `${folder} knows no Temporal.` });
  if (PURE.includes(name)) patterns.push({ regex: '^node:', message: `${folder} runs in the workflow sandbox.` });
  return { files: [`${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.sagaloop', 'coverage'] },
  { languageOptions: { globals: globals.node } },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['{src,workflows,activities}/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-dynamic-delete': 'off',
    },
  },
  Object.entries(LAYERS).map(importRules),
  {
    files: ['src/engine/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now' },
        { object: 'Math', property: 'random' },
      ],
    },
  },
  // A cause would hold the secrets that were masked out of the message.
  { files: ['src/execute/**'], rules: { 'preserve-caught-error': 'off' } },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  { files: ['src/web/page/**'], extends: [hooks.configs.flat.recommended] },
);
