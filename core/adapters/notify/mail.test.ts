import { expect, it } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { mailChannelOf, sendMail } from './mail.ts';
import { startMailServer } from './testing/receivers.ts';

async function mailing(MAIL_PASSWORD, secure = false) {
  const server = await startMailServer({ password: 'correct-horse', secure });
  const toml = `[notify.mail]\nsmtp = "${server.url}"\nfrom = "box@example.com"\nuser = "box"\npassword_env = "MAIL_PASSWORD"`;
  const { workspace } = tempWorkspace({ 'signalbox.toml': toml }, { env: { MAIL_PASSWORD } });
  const channel = await mailChannelOf(workspace);
  return {
    server,
    send: (mail) => sendMail(workspace, channel, { to: 'ana@example.com', subject: 'Hi', text: 'Hi', ...mail }),
  };
}

it('signs in and sends text as text', async () => {
  const { server, send } = await mailing('correct-horse');
  await send({ subject: 'Счёт\r\nBcc: eve@example.com', text: '<b>Grüße</b>\n.\n' });
  expect(server.mails).toMatchObject([{ recipients: ['ana@example.com'], subject: 'Счёт Bcc: eve@example.com' }]);
  expect(server.mails[0].text.trim()).toBe('<b>Grüße</b>\n.');
  expect(server.mails[0].html).toBeUndefined();
});

it('tells what can be mended from what cannot', async () => {
  const { server, send } = await mailing('correct-horse');
  await expect(send({ to: 'nobody@example.com' })).rejects.toMatchObject({ isFinal: true });
  server.busyFor = 1;
  await expect(send({})).rejects.toMatchObject({ isFinal: false, message: expect.stringContaining('451') });
  await expect((await mailing('wrong-horse')).send({})).rejects.toMatchObject({ isFinal: false });
  await expect((await mailing(undefined)).send({})).rejects.toThrow('MAIL_PASSWORD is not set');
});

it('sends nothing to a server whose certificate is not trusted', async () => {
  const { server, send } = await mailing('correct-horse', true);
  await expect(send({})).rejects.toThrow(/certificate/);
  expect(server.mails).toEqual([]);
});
