import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';

/** A real mail server on loopback. It knows no `nobody@`, and is busy for the next `busyFor` mails. */
export async function mailServer({ password = '', secure = false } = {}) {
  const state = { mails: [], busyFor: 0 };
  const refusal = (responseCode, message) => Object.assign(new Error(message), { responseCode });
  const server = new SMTPServer({
    secure,
    logger: false,
    authOptional: !password,
    allowInsecureAuth: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 50,
    onAuth: (auth, _, done) =>
      auth.password === password ? done(null, { user: auth.username }) : done(refusal(535, 'Wrong password')),
    onRcptTo({ address }, _, done) {
      if (address.startsWith('nobody@')) return done(refusal(550, 'No such user'));
      done(state.busyFor-- > 0 ? refusal(451, 'Try again later') : undefined);
    },
    async onData(stream, { envelope }, done) {
      const mail = await PostalMime.parse(await buffer(stream));
      state.mails.push({ ...mail, recipients: envelope.rcptTo.map(({ address }) => address) });
      done();
    },
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(state, {
    url: `${secure ? 'smtps' : 'smtp'}://127.0.0.1:${server.server.address().port}`,
    [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve)),
  });
}
