import { messageOf } from '../plan';
import { startWeb, WebSetupError, type WebOptions } from '../web';
import { badUsage } from './errors';
import { note } from './output';
import type { Session } from './temporal';
import { styled } from './text';

export async function openPage(
  { sagas, server }: Session,
  options: Omit<WebOptions, 'sagas'>,
): ReturnType<typeof startWeb> {
  const onError = (thrown: unknown): void => note([styled('red', 'The page failed: '), messageOf(thrown)]);
  const temporalUi = options.temporalUi ?? server.uiUrl;
  try {
    return await startWeb({ ...options, sagas, namespace: server.namespace, temporalUi, onError });
  } catch (thrown) {
    throw thrown instanceof WebSetupError ? badUsage(thrown.message) : thrown;
  }
}
