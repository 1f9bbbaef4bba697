import { join } from 'node:path';
import { nameKey, type Principal } from '#core/domain/access/principal.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Core } from '../core.ts';

/** Where what is one person's own is kept, such as their drafts. The owner's is the state directory itself. */
export function personalFolder({ home }: Core, { kind, name }: Pick<Principal, 'kind' | 'name'>): string {
  return kind === 'owner' ? home : join(home, 'people', sha256(nameKey(name)).slice(0, 32));
}
