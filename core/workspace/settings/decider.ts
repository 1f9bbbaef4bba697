import { userInfo } from 'node:os';
import * as z from 'zod';
import { service } from '#core/platform/scope.ts';
import type { Core } from '../core.ts';
import { SettingsFile } from './settings-file.ts';

const fileOf = service(
  (core: Core) => new SettingsFile(core, 'inbox.json', { name: '' }, () => z.object({ name: z.string() })),
);

/** The name under which this user's decisions are recorded: the one that they set, else the system's. */
export function deciderOf(core: Core): string {
  return fileOf(core).read().name || core.env.USER || core.env.USERNAME || userInfo().username;
}

/** An empty name goes back to the system's. */
export function setDecider(core: Core, name: string): Promise<void> {
  return fileOf(core).update(() => ({ name }));
}
