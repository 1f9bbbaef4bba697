import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { hostSample, hostWorkspace } from '#core/features/hosting/hosting.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';
import { isLink } from './links.ts';

/** What a command line asks the app to open. A second instance hands this to the first. */
export const launchSchema = z.object({
  folder: z.string().optional(),
  sample: z.boolean().optional(),
  trusted: z.boolean().optional(),
  link: z.string().optional(),
  atLogin: z.boolean().optional(),
  smokeTest: z.boolean().optional(),
});
export type Launch = z.output<typeof launchSchema>;

/** `[folder] [--sample] [--trust]` or a link, among Chromium's own switches. Run from source, the app's path comes first. */
export function parseLaunch(argv: string[], isPackaged: boolean): Launch {
  // Whoever made the link may have made the words beside it too.
  const link = argv.find(isLink);
  if (link) return { link };
  const { values, positionals } = parseArgs({ args: argv.slice(1), strict: false });
  const folder = positionals[isPackaged ? 0 : 1];
  return {
    // Linux's file managers pass an address.
    folder: folder && (folder.startsWith('file://') ? fileURLToPath(folder) : resolve(folder)),
    sample: values.sample === true,
    trusted: values.trust === true,
    atLogin: values['at-login'] === true,
    smokeTest: values['smoke-test'] === true,
  };
}

export async function openLaunch(core: Core, { folder, sample, trusted }: Launch): Promise<Workspace | undefined> {
  if (folder) return hostWorkspace(core, folder, { trusted });
  return sample ? hostSample(core) : undefined;
}

/** Opens what was open at the last quit. A folder that has gone since is passed over. */
export async function reopenWorkspaces(core: Core, except?: string): Promise<void> {
  for (const folder of readPreferences(core).reopen.filter((root) => root !== except)) {
    await hostWorkspace(core, folder).catch((error: unknown) => log(core, 'error', error));
  }
}
