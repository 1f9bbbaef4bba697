import type { Claimed } from '#core/adapters/automation/store.ts';
import { lookAtSession } from '#core/adapters/journal/folds.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { summaryOf } from '#core/domain/session/outcome.ts';
import type { AcceptedInput } from '#core/engine/inputs/sessions.ts';
import { maskedBytes, maskedValue } from '#core/platform/masks.ts';
import { redactorOf, secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { decoded, type FiringRequest } from './firings.ts';
import { readInputFiles } from './input-files.ts';
import { timerOf } from './timers.ts';

/** Whether the session has had this firing. A process may have died between the journal's commit and the store's. */
export async function hasArrived(workspace: Workspace, { id, session, request, seq }: Claimed): Promise<boolean> {
  const journal = journalOf(workspace);
  if (!(await journal.session(session))) return false;
  if (session === id) return true;
  if (seq === null) return lookAtSession(workspace, session, ({ firings }) => firings.has(id));
  // That release recorded no id, so what the firing brought is all there is to go by.
  const message = request && redactorOf(workspace)((JSON.parse(request) as FiringRequest).message);
  const isThis = (event: SessionEvent): boolean =>
    message === null
      ? event.type === 'event.delivered' && event.trigger === 'timer'
      : event.type === 'message.added' && event.text === message;
  return (await journal.entries(session, { after: seq })).some(({ events }) => events.some(isThis));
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
    return sessionsOf(workspace).enter(
      session,
      (runner) => {
        if (timerOf(summaryOf(runner.session))?.id !== id)
          throw new SignalboxError('wait-ended', 'That wait has ended.');
        return planDelivery(runner, { trigger: 'timer' });
      },
      { firing: id },
    );
  }
  const { send } = await import('#core/engine/inputs/send.ts');
  const { unseal } = secretsOf(workspace).masks;
  const { file, attachments, ...firing } = maskedValue(parseJson<FiringRequest>(request!), unseal);
  const files =
    kind === 'schedule'
      ? await readInputFiles(workspace, firing)
      : file
        ? { [file.variable]: { name: file.name, content: maskedBytes(content!, unseal) } }
        : decoded(attachments, unseal);
  return send(workspace, { ...firing, files, session, firing: id, origin: kind });
}
