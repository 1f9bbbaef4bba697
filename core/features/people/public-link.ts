import { teamOf } from '#core/adapters/people/store.ts';
import type { Core } from '#core/workspace/core.ts';

/** The address at which a colleague opens `route`, such as `#/inbox`. Nothing until a team has been served. */
export async function publicLink(core: Core, route: string): Promise<string | undefined> {
  const publicUrl = await teamOf(core).settings.get('publicUrl');
  return publicUrl && `${publicUrl}/${route}`;
}

export async function setPublicUrl(core: Core, publicUrl: string): Promise<void> {
  await teamOf(core).settings.set('publicUrl', publicUrl);
  core.events.emit({ type: 'changed', topic: 'settings' });
}
