import * as z from 'zod';
import { orNothing } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '../core.ts';
import { SettingsFile } from './settings-file.ts';

/** What Settings offers in the desktop app. */
export const desktopPreferences = z.object({
  notifications: z.boolean(),
  /** Closing the window leaves the app in the tray, so that schedules go on. */
  tray: z.boolean(),
  startAtLogin: z.boolean(),
  /** Off until the user turns it on: the app makes no request that they did not ask for. */
  checkForUpdates: z.boolean(),
});

const schema = desktopPreferences.extend({
  startAtLogin: z.boolean().default(false),
  /** Folders, the last opened first. */
  recent: z.array(z.string()),
  /** The folders that the desktop app opens again at its next start, the current one last. */
  reopen: z.array(z.string()),
  /** By the folder that `serve` was started in: the others that it had open. */
  companions: z.record(z.string(), z.array(z.string())).default({}),
});

type Preferences = z.output<typeof schema>;

const DEFAULTS: Preferences = {
  notifications: true,
  tray: false,
  startAtLogin: false,
  checkForUpdates: false,
  recent: [],
  reopen: [],
  companions: {},
};

export const preferencesOf = service((core: Core) => new SettingsFile(core, 'app.json', DEFAULTS, () => schema));

/** The defaults while the file is damaged, so that the app still starts and Settings can say what is wrong. */
export function readPreferences(core: Core): Preferences {
  return orNothing(() => preferencesOf(core).read()) ?? DEFAULTS;
}
