import * as z from 'zod';
import { teamOf } from '#core/adapters/people/store.ts';
import { verdictStoreOf } from '#core/adapters/verdicts/store.ts';
import { ROLES } from '#core/domain/access/principal.ts';
import { addToken, invite, listTokens, revokeToken, signOutEverywhere } from '#core/features/people/credentials.ts';
import { addPerson, changePerson, listPeople, removePerson } from '#core/features/people/people.ts';
import { sharingOf } from '#core/features/people/sharing.ts';
import { SCOPES } from '#core/verify/remote/record.ts';
import { teamOptions, teamSettingsOf } from '#core/workspace/settings/team.ts';
import { method } from '../requests/method.ts';

const name = z
  .string()
  .trim()
  .min(1, 'it is empty')
  .max(100)
  .regex(/^[^\p{C}:,]*$/u, 'it is one line of text, with no colon or comma');
const role = z.enum(ROLES, `it is one of ${ROLES.join(', ')}`);
const email = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.email('it is not an email address').or(z.literal('')));
const groups = z.array(name).max(100);

export const methods = {
  list: method('administer', z.object({}), async (_, { core }) => ({
    people: await listPeople(core),
    tokens: await listTokens(core),
  })),

  add: method(
    'administer',
    z.object({ name, role, email: email.optional(), groups: groups.default([]) }),
    async (person, { core }) => {
      await addPerson(core, { ...person, email: person.email || undefined });
      return invite(core, person.name);
    },
  ),

  change: method(
    'administer',
    z.object({ name, role: role.optional(), email: email.optional(), groups: groups.optional() }),
    ({ name, ...changes }, { core }) => changePerson(core, name, changes),
  ),

  invite: method('administer', z.object({ name }), ({ name }, { core }) => invite(core, name)),

  signOut: method('administer', z.object({ name }), ({ name }, { core }) => signOutEverywhere(core, name)),

  remove: method('administer', z.object({ name }), ({ name }, { core }) => removePerson(core, name)),

  addToken: method(
    'administer',
    z
      .object({
        label: name,
        person: name.optional(),
        role: role.optional(),
        scopes: z.array(z.enum(SCOPES)).min(1).optional(),
      })
      .refine(
        ({ person, role, scopes }) => [person, role, scopes].filter(Boolean).length === 1,
        'give a person, a role or scopes, and only one of them',
      ),
    async (token, { core }) => ({ token: await addToken(core, token) }),
  ),

  /** `purge` also removes the verdicts that were published under the label, by a token that may be gone already. */
  revokeToken: method(
    'administer',
    z.object({ label: name, purge: z.boolean().optional() }),
    async ({ label, purge }, { core }) => {
      const purged = purge ? await verdictStoreOf(core).purge(label) : 0;
      if (purged === 0 || (await listTokens(core)).some((token) => token.label === label))
        await revokeToken(core, label);
      return { purged };
    },
  ),

  /** Refetch on `settings`. `sharing` is absent in a host that cannot share. */
  team: method('administer', z.object({}), async (_, { core }) => {
    const { settings } = teamOf(core);
    const [publicUrl, oidc] = [await settings.get('publicUrl'), await settings.get('oidc')];
    const { sharing: options } = teamSettingsOf(core).read();
    return { publicUrl, oidc, sharing: core.host.serveTeam && { options, problem: sharingOf(core).problem } };
  }),

  /** With no options, the desktop app stops sharing. */
  share: method('administer', z.object({ options: teamOptions.optional() }), ({ options }, { core }) =>
    sharingOf(core).set(options),
  ),

  /** With no provider, sign-in by OpenID Connect is turned off. */
  setOidc: method(
    'administer',
    z.object({
      provider: z
        .object({ issuer: z.string().trim(), clientId: z.string().trim().min(1), secret: z.string().trim().optional() })
        .optional(),
    }),
    async ({ provider }, { core }) => (await import('#core/features/people/oidc.ts')).setProvider(core, provider),
  ),
};
