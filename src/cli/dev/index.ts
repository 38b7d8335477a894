import { DEFAULTS } from '../../plan';
import { loadPlans } from '../blueprints';
import type { DevOptions } from '../commands/dev';
import { CliError } from '../errors';
import { interruption, STOPPING } from '../interrupt';
import { note, type Result } from '../output';
import { openPage } from '../page';
import { DEFAULT_DATA_DIR, toArguments, withSession, type Session } from '../temporal';
import { lines, styled, table } from '../text';
import { watchEdits } from './edits';
import { Workers } from './workers';

export async function develop(dir: string, options: DevOptions): Promise<Result> {
  const plans = await loadPlans([dir], () => undefined);
  const embedded = { ...options, dataDir: options.dataDir ?? DEFAULT_DATA_DIR };
  const use = (session: Session): Promise<Result> => serve(dir, embedded, session, plans[0]?.name ?? 'NAME');
  return withSession(embedded, use, { create: true, ui: true });
}

async function serve(dir: string, options: DevOptions, session: Session, example: string): Promise<Result> {
  const { handlers, workdir, dataDir, dataConverter, taskQueue, notifyUrl, port } = options;
  const page = await openPage(session, { port });
  const workers = new Workers(
    toArguments({
      blueprints: dir,
      handlers,
      workdir,
      'data-dir': dataDir,
      'data-converter': dataConverter,
      'task-queue': taskQueue,
    }),
    { SAGALOOP_NOTIFY_URL: notifyUrl },
  );
  const { exitCode: stopRequested } = interruption();
  const edits = await watchEdits(dir, handlers, async () => {
    if (!(await workers.replace())) note(styled('yellow', 'The last version that worked is still served.'));
  });
  try {
    if (!(await workers.replace())) throw new CliError('BAD_USAGE', 'The worker did not start.', 2);
    const { uiUrl, connection } = session.server;
    const facts = [
      ['  Web page', styled('cyan', page.url)],
      ...(uiUrl ? [["  Temporal's UI", uiUrl]] : []),
      ['  Temporal', connection.address],
      [
        '  Start a saga',
        session.suggest(
          'start',
          example,
          ...toArguments({ 'task-queue': taskQueue === DEFAULTS.taskQueue ? undefined : taskQueue }),
        ),
      ],
    ];
    note(lines(['', ...table(facts), '']));
    await stopRequested;
    note(STOPPING);
  } finally {
    await Promise.all([edits.close(), workers.stop(), page.close()]);
  }
  return { json: { stopped: true }, text: '' };
}
