import * as z from 'zod';
import { service } from '#core/platform/scope.ts';
import type { Core } from '../core.ts';
import { SettingsFile } from './settings-file.ts';

const schema = z.object({
  /** Where the team was last served. */
  publicUrl: z.string().optional(),
});

export const teamSettingsOf = service(
  (core: Core) => new SettingsFile<z.output<typeof schema>>(core, 'team.json', {}, () => schema),
);

/** The address at which a colleague opens `route`, such as `#/inbox`. Nothing until a team has been served. */
export function publicLink(core: Core, route: string): string | undefined {
  const { publicUrl } = teamSettingsOf(core).read();
  return publicUrl && `${publicUrl}/${route}`;
}
