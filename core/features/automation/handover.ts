import { journalFileOf } from '#core/adapters/journal/connection.ts';
import { findSummary, readEntries } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { summaryOf } from '#core/domain/session/outcome.ts';
import type { AcceptedInput } from '#core/engine/inputs/sessions.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { FiringKind, FiringRequest } from './firings.ts';
import { readInputFiles } from './input-files.ts';
import { timerOf } from './timers.ts';

export interface Waiting {
  id: string;
  kind: FiringKind;
  name: string;
  session: string;
}

export interface Claimed extends Waiting {
  request: string | null;
  content: Uint8Array | null;
  /** Where the session's journal ended when this firing was first taken up. */
  seq: number;
}

/** Where a session's journal ends. */
export function lastStep(workspace: Workspace, session: string): number {
  return journalFileOf(workspace).read(
    (journal) => journal.sql<{ seq: number }>('SELECT seq FROM sessions WHERE id = ?').get(session)?.seq ?? 0,
  );
}

/** Whether the session's journal shows that it has had this firing. */
export function hasArrived(workspace: Workspace, { id, session, request, seq }: Claimed): boolean {
  if (!findSummary(workspace, session)) return false;
  if (session === id) return true;
  const message = request && redactorOf(workspace)((JSON.parse(request) as FiringRequest).message);
  const isThis = (event: SessionEvent): boolean =>
    message === null
      ? event.type === 'event.delivered' && event.trigger === 'timer'
      : event.type === 'message.added' && event.text === message;
  return readEntries(workspace, session, { after: seq }).some(({ events }) => events.some(isThis));
}

/** Throws `wait-ended` for a timer whose session has moved on. The runtime is loaded by the first firing. */
export async function enter(
  workspace: Workspace,
  { id, kind, session, request, content }: Claimed,
): Promise<AcceptedInput> {
  if (kind === 'timer') {
    const [{ sessionsOf }, { planDelivery }] = await Promise.all([
      import('#core/engine/inputs/sessions.ts'),
      import('#core/engine/inputs/answers.ts'),
    ]);
    return sessionsOf(workspace).enter(session, (runner) => {
      if (timerOf(summaryOf(runner.session))?.id !== id) throw new SignalboxError('wait-ended', 'That wait has ended.');
      return planDelivery(runner, { trigger: 'timer' });
    });
  }
  const { send } = await import('#core/engine/inputs/send.ts');
  const { file, ...firing }: FiringRequest = JSON.parse(request!);
  const files =
    kind === 'schedule'
      ? await readInputFiles(workspace, firing)
      : file && { [file.variable]: { name: file.name, content: content! } };
  return send(workspace, { ...firing, files, session, onlyNew: session === id, origin: kind });
}
