import type { RecoveryOp, RecoveryPreview } from '../plan';
import { CliError, declined } from './errors';
import { canAsk, confirm } from './live/prompt';
import { note, type Result } from './output';
import { actorOf, type Session } from './temporal';
import { lines, styled, type Text } from './text';
import { sample } from './views/saga';

export interface RecoverOptions {
  actor?: string;
  reason?: string;
  requestId?: string;
  dryRun?: boolean;
  yes?: boolean;
}

type Accepted = Extract<RecoveryPreview, { accepted: true }>;

/** Retries `row`, or resumes if there is none, having first said what that will undo and repeat. */
export async function recover(
  session: Session,
  id: string,
  row: string | undefined,
  options: RecoverOptions,
): Promise<Result> {
  const { sagas, suggest } = session;
  const op = row === undefined ? 'resume' : 'retry';
  const by = { actor: actorOf(options), reason: options.reason, requestId: options.requestId };
  const send = (): Promise<void> => (row === undefined ? sagas.resume(id, by) : sagas.retry(id, row, by));
  const preview = await sagas.preview(id, { op, row });
  if (!preview.accepted) {
    if (options.dryRun || options.requestId === undefined)
      throw new CliError('REFUSED', `Refused: ${preview.cause}`, 1);
    // The saga may have accepted this very request before, and only it can tell.
    await send();
    return { json: { id, op, row: row ?? null, accepted: true }, text: `The ${op} is accepted.` };
  }
  const json = { id, op, row: row ?? null, dry_run: options.dryRun ?? false, ...preview };
  const text = previewText(op, preview);
  if (options.dryRun) return { json, text };

  const weighty = preview.undo_count + preview.irreversible_count > 0;
  if (!weighty || options.yes || !canAsk()) note(text);
  else if (!(await confirm(text, 'Go ahead?'))) throw declined();
  await send();
  return { json, text: `${row === undefined ? 'Resumed' : 'Retrying'}. Follow it with: ${suggest('watch', id)}` };
}

function previewText(op: RecoveryOp, preview: Accepted): Text {
  const { undo, undo_count, repeat, repeat_count, irreversible, irreversible_count } = preview;
  return lines([
    `This ${op} will:`,
    `  undo    ${sample(undo, undo_count) || 'nothing'}`,
    `  repeat  ${sample(repeat, repeat_count) || 'nothing'}`,
    irreversible_count > 0 &&
      styled(
        'yellow',
        `These have no undo, so they take effect a second time: ${sample(irreversible, irreversible_count)}`,
      ),
  ]);
}
