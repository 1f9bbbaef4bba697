import { userInfo } from 'node:os';
import * as z from 'zod';
import { OWNER, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '../core.ts';
import { SettingsFile } from './settings-file.ts';

const fileOf = service(
  (core: Core) => new SettingsFile(core, 'inbox.json', { name: '' }, () => z.object({ name: z.string() })),
);

/** The name under which decisions are recorded. The owner's is the one that they set, else the system's. */
export function deciderOf(core: Core, principal: Principal = OWNER): string {
  if (principal.kind !== 'owner') return principal.name;
  return fileOf(core).read().name || core.env.USER || core.env.USERNAME || userInfo().username;
}

/** An empty name goes back to the system's. */
export function setDecider(core: Core, principal: Principal, name: string): Promise<void> {
  if (principal.kind !== 'owner')
    throw new SignalboxError('forbidden', 'You decide under the name that you signed in with.');
  return fileOf(core).update(() => ({ name }));
}
