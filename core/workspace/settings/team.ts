import * as z from 'zod';
import { service } from '#core/platform/scope.ts';
import type { Core } from '../core.ts';
import { SettingsFile } from './settings-file.ts';

/** Where to serve a team, as it is typed. `cert` and `key` are paths. */
export const teamOptions = z.object({
  listen: z.string().optional(),
  publicUrl: z.string().optional(),
  cert: z.string().optional(),
  key: z.string().optional(),
});
export type TeamOptions = z.output<typeof teamOptions>;

const schema = z.object({
  /** Where the team was last served. */
  publicUrl: z.string().optional(),
  /** Present while the desktop app is to share. */
  sharing: teamOptions.optional(),
  /** Its client secret is a saved key. */
  oidc: z.object({ issuer: z.string(), clientId: z.string() }).optional(),
});

export const teamSettingsOf = service(
  (core: Core) => new SettingsFile<z.output<typeof schema>>(core, 'team.json', {}, () => schema),
);

/** The address at which a colleague opens `route`, such as `#/inbox`. Nothing until a team has been served. */
export function publicLink(core: Core, route: string): string | undefined {
  const { publicUrl } = teamSettingsOf(core).read();
  return publicUrl && `${publicUrl}/${route}`;
}
