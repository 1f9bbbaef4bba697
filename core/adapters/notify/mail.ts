import type { NotifyTable } from '#core/domain/access/notify-table.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import { networkOf } from '#core/platform/network/network.ts';
import { configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { credentialIn, Undelivered } from './undelivered.ts';

const SILENCE_MS = 20_000;

/** Plain text only, so that nothing in it can be markup. */
export interface Mail {
  to: string;
  subject: string;
  text: string;
  /** The same on each attempt, so that a mail program shows a repeat once. */
  id?: string;
}

/** The folder's first `[notify.<name>]` that sends mail. */
export async function mailChannelOf(workspace: Workspace): Promise<NotifyTable | undefined> {
  return workspace.trusted ? Object.values((await configOf(workspace)).notify).find(({ smtp }) => smtp) : undefined;
}

/** One attempt. Beyond this computer it is encrypted, or it is not sent. Throws `Undelivered`. */
export async function sendMail(workspace: Workspace, channel: NotifyTable, { to, id, ...mail }: Mail): Promise<void> {
  const { smtp = '', from = '', user, password_env } = channel;
  workspace.requireTrust('send mail');
  const { protocol, hostname, port } = new URL(smtp);
  const isLocal = isLoopback(smtp);
  networkOf(workspace.core).trustSystemCertificates();
  const { createTransport } = await import('nodemailer');
  const transport = createTransport({
    host: hostname.replace(/^\[(.*)\]$/, '$1'),
    port: port || undefined,
    secure: protocol === 'smtps:',
    requireTLS: !isLocal,
    ignoreTLS: isLocal,
    auth: password_env ? { user, pass: credentialIn(workspace, password_env) } : undefined,
    connectionTimeout: SILENCE_MS,
    greetingTimeout: SILENCE_MS,
    socketTimeout: SILENCE_MS,
  });
  try {
    await transport.sendMail({
      ...mail,
      from: { name: 'Signalbox', address: from },
      to: { name: '', address: to },
      messageId: id && `<${id}@${from.split('@')[1]}>`,
      // Keeps out-of-office replies away.
      headers: { 'Auto-Submitted': 'auto-generated' },
      signal: workspace.closing,
    });
  } catch (error) {
    const { command, responseCode = 0 } = error as { command?: string; responseCode?: number };
    // A wrong password or sender can be mended. An unknown recipient cannot.
    throw new Undelivered(workspace, messageOf(error), { isFinal: command === 'RCPT TO' && responseCode >= 550 });
  }
}
