import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { BundleOptions, ReplayWorkerOptions } from '@temporalio/worker';
import { version as sdkVersion } from '@temporalio/worker/package.json';
import { WORKFLOWS } from '../plan';
import { SetupError } from './errors';

const OURS = require.resolve('sagaloop/workflows');
/** Exports our workflows and those of the module that is aliased as `sagaloop-user-workflows`. */
const BOTH = join(dirname(OURS), 'workflows-beside.js');
/** A bundle runs only on the SDK that made it. */
const PREBUILT = join(dirname(OURS), `workflow-bundle-${sdkVersion}.js`);

/** Adds our workflows to a bundle that is about to be built. */
export function bundleOurs(options: BundleOptions): BundleOptions {
  const { workflowsPath, webpackConfigHook } = options;
  // Loaded once for a worker, not once for each saga.
  const preloadModules = [...(options.preloadModules ?? []), OURS];
  if (workflowsPath === OURS || workflowsPath === BOTH) return { ...options, preloadModules };
  return {
    ...options,
    preloadModules,
    workflowsPath: BOTH,
    webpackConfigHook: (config) => {
      const alias = Object.assign({ 'sagaloop-user-workflows$': resolve(workflowsPath) }, config.resolve?.alias);
      const aliased = { ...config, resolve: { ...config.resolve, alias } };
      return webpackConfigHook?.(aliased) ?? aliased;
    },
  };
}

/** Makes sure that a worker has our workflows. With nothing else to bundle, it need not spend a second on webpack. */
export function serveOurs<Options extends ReplayWorkerOptions>(options: Options): Options {
  const { workflowBundle: bundle, workflowsPath, interceptors, dataConverter, bundlerOptions, plugins = [] } = options;
  if (bundle) {
    const code = 'code' in bundle ? bundle.code : readFileSync(bundle.codePath, 'utf8');
    if (code.includes(WORKFLOWS.chunk)) return options;
    throw new SetupError('The workflow bundle has no saga workflow. Give bundleWorkflowCode the plugin too.');
  }
  if (workflowsPath) return options;
  const custom =
    plugins.length > 1 ||
    interceptors?.workflowModules?.length ||
    (bundlerOptions ?? dataConverter?.payloadConverterPath ?? dataConverter?.failureConverterPath);
  return custom || !existsSync(PREBUILT)
    ? { ...options, workflowsPath: OURS }
    : { ...options, workflowBundle: { codePath: PREBUILT } };
}
