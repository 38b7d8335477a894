import { setTimeout as sleep } from 'node:timers/promises';
import type { SagaPluginOptions } from '../../worker';
import { note } from '../output';

const WAIT_MS = 5000;

/** A saga closes without waiting for its notices. This wraps the plugin's hook, and gives a wait for the last one. */
export function trackLastNotice(plugin: SagaPluginOptions): () => Promise<void> {
  const { notify } = plugin;
  if (!notify) return () => Promise.resolve();
  const { promise: delivered, resolve } = Promise.withResolvers<boolean>();
  plugin.notify = async (notice, context) => {
    await notify(notice, context);
    if (notice.event === 'ended') resolve(true);
  };
  return async () => {
    if (!(await Promise.race([delivered, sleep(WAIT_MS, false)])))
      note('The webhook has not heard that the saga ended.');
  };
}
