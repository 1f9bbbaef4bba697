import { mailChannelOf, sendMail } from '#core/adapters/notify/mail.ts';
import { teamOf } from '#core/adapters/people/store.ts';
import type { NotifyTable } from '#core/domain/access/notify-table.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { invite } from './credentials.ts';

/** A person gets three links at most in a quarter of an hour, whichever server is asked. */
async function mayMail(core: Core, person: string): Promise<boolean> {
  for (const turn of [1, 2, 3])
    if (await teamOf(core).attempts.add(`mail ${turn} ${person}`, null, 15 * 60_000)) return true;
  return false;
}

/** Links go out through the first open folder that sends its notifications by mail. */
export async function mailSenderOf(core: Core): Promise<[Workspace, NotifyTable] | undefined> {
  for (const workspace of core.workspaces) {
    const channel = await mailChannelOf(workspace).catch(() => undefined);
    if (channel) return [workspace, channel];
  }
  return undefined;
}

/** Mails a link that signs in and then opens `next`, if the address is somebody's. */
export async function mailLink(core: Core, email: string, next: string): Promise<void> {
  const person = await teamOf(core).people.withEmail(email);
  const sender = await mailSenderOf(core);
  if (!person?.email || !sender || !(await mayMail(core, person.name))) return;
  const { url } = await invite(core, person.name, 'email');
  await sendMail(...sender, {
    to: person.email,
    subject: 'Sign in to Signalbox',
    text: [
      `Open this link to sign in as ${person.name}. It works once, within 15 minutes.`,
      `${url}?${new URLSearchParams({ next })}`,
      'If you did not ask for it, do nothing. Never pass it on: whoever opens it decides in your name.',
    ].join('\n\n'),
  });
}
