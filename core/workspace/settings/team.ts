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
  /** Present while the desktop app is to share. */
  sharing: teamOptions.optional(),
});

export const teamSettingsOf = service(
  (core: Core) => new SettingsFile<z.output<typeof schema>>(core, 'team.json', {}, () => schema),
);
