import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { clientOf, logIn, logOut, shareLevel } from '#core/verify/remote/login.ts';
import { push } from '#core/verify/remote/publish.ts';
import { method } from '../requests/method.ts';

const token = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, 'it is one word, read from stdin');

export const methods = {
  login: method(
    'administer',
    z.object({ url: z.string(), token, share: shareLevel.default('summary') }),
    (remote, { core }) => logIn(core, remote),
  ),

  logout: method('administer', z.object({}), (_, { core }) => logOut(core)),

  /** Nothing when no team store is in use. */
  status: method('administer', z.object({}), async (_, { core }) => {
    const client = clientOf(core);
    return client && { url: client.remote.url, share: client.remote.share, ...(await client.whoAmI()) };
  }),

  push: method('administer', z.object({ dryRun: z.boolean().default(false) }), ({ dryRun }, { core, workspace }) => {
    const client = clientOf(core);
    if (!client) throw new SignalboxError('remote-refused', 'No team store is in use. Run "signalbox remote login".');
    return push(workspace, client, dryRun);
  }),
};
