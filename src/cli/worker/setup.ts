import type { DataConverter } from '@temporalio/common';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Plan } from '../../plan';
import type { SagaPluginOptions } from '../../worker';
import { badUsage } from '../errors';
import { loadDefaultExport } from '../modules';
import { loadDataConverter } from '../temporal/converter';
import type { ServerOptions } from '../temporal/options';
import type { WorkOptions } from './options';
import { webhook } from './webhook';

export interface Setup {
  plugin: SagaPluginOptions;
  dataConverter?: DataConverter;
}

/** Checks all that can be checked before a server is touched. */
export async function setUp(plans: Plan[], shell: boolean, options: WorkOptions & ServerOptions): Promise<Setup> {
  const workdir = resolve(options.workdir ?? '.');
  if (!statSync(workdir, { throwIfNoEntry: false })?.isDirectory()) {
    throw badUsage(`--workdir ${workdir}: there is no such folder.`);
  }
  const notify = options.notifyUrl === undefined ? undefined : webhook(options.notifyUrl);
  const handlers =
    options.handlers === undefined
      ? undefined
      : await loadDefaultExport('--handlers', options.handlers, 'an object that maps names to handlers');
  return {
    plugin: { blueprints: plans, handlers: handlers as SagaPluginOptions['handlers'], shell, workdir, notify },
    dataConverter: await loadDataConverter(options.dataConverter),
  };
}
