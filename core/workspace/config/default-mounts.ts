import { SKILLS_MOUNT } from '#core/domain/resources/paths.ts';
import type { Mount } from '#core/domain/resources/resources.ts';

/** Every workspace serves these from its root, read-only and ungoverned. */
export const DEFAULT_MOUNTS: readonly Pick<Mount, 'name' | 'kind'>[] = [
  { name: SKILLS_MOUNT, kind: 'folder' },
  { name: '.platform', kind: 'folder' },
  { name: 'AGENTS.md', kind: 'file' },
];
