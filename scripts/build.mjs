// Builds dist/. With --quick, it leaves out the type declarations.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { relative, resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';
import { buildWeb } from './build-web.mjs';

process.chdir(resolve(import.meta.dirname, '..'));
const require = createRequire(import.meta.url);
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** These are published only as ES modules, which a user's jest cannot load. */
const INLINED = /^(@ai-sdk\/.*|@marcbachmann\/cel-js|unbash)$/;

/** As hundreds of small files, these would take longer to load than `validate` takes to run. */
const INLINED_IN_CLI = /^(@marcbachmann\/cel-js|ajv|commander|unbash|yaml|zod)$/;

const allBut = (inlined) => ['sagaloop', ...Object.keys(dependencies).filter((name) => !inlined.test(name))];

const forNode = {
  bundle: true,
  platform: 'node',
  target: 'node26',
  outdir: 'dist',
  external: allBut(INLINED),
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
};

/** There must be one SagaClientError, whichever entry it is imported from. */
const sharedClient = {
  name: 'shared-client',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/client$/ }, ({ importer }) =>
      importer === resolve('src/index.ts') ? { path: './client.js', external: true } : undefined,
    ),
};

async function buildEntries() {
  const entryPoints = {
    index: 'src/index.ts',
    client: 'src/client/index.ts',
    testing: 'src/testing.ts',
  };
  await Promise.all([
    build({ ...forNode, entryPoints, plugins: [sharedClient] }),
    build({ ...forNode, entryPoints: { main: 'src/cli/main.ts' }, external: allBut(INLINED_IN_CLI) }),
    build({
      ...forNode,
      entryPoints: { cli: 'src/cli/bin.ts' },
      external: ['./main'],
      banner: { js: '#!/usr/bin/env node' },
    }),
    build({
      ...forNode,
      entryPoints: { workflows: 'workflows/index.ts' },
      external: ['@temporalio/*'],
      mainFields: ['module', 'main'],
    }),
  ]);
  chmodSync('dist/cli.js', 0o755);
  copyFileSync('workflows/beside.cjs', 'dist/workflows-beside.js');
}

async function buildWorkflowBundle() {
  const { SagaPlugin } = require('sagaloop');
  const { code } = await bundleWorkflowCode({
    workflowsPath: require.resolve('sagaloop/workflows'),
    plugins: [new SagaPlugin({ blueprints: [] })],
    logger: new DefaultLogger('WARN'),
    // Every worker parses the source map as it starts, and it must not name the folder that it was built in.
    webpackConfigHook: (config) => ({
      ...config,
      devtool: 'inline-nosources-cheap-source-map',
      output: { ...config.output, devtoolModuleFilenameTemplate: (file) => relative('.', file.absoluteResourcePath) },
    }),
  });
  writeFileSync(`dist/workflow-bundle-${require('@temporalio/worker/package.json').version}.js`, code);
}

function buildSchema() {
  writeFileSync(
    'dist/blueprint.schema.json',
    `${JSON.stringify(require('sagaloop').blueprintJsonSchema(), null, 2)}\n`,
  );
}

function buildTypes() {
  const flags = ['--noEmit', 'false', '--noCheck', '--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types'];
  execFileSync('node_modules/.bin/tsc', flags, { stdio: 'inherit' });
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([buildEntries(), buildWeb()]);
await buildWorkflowBundle();
buildSchema();
if (!process.argv.includes('--quick')) buildTypes();
