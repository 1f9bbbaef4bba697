import { SKILLS_MOUNT } from '../kernel/paths.ts';
import type { Mount } from '../kernel/policy.ts';

/** Every workspace serves these from its root, read-only and ungoverned. */
export const DEFAULT_MOUNTS: readonly Pick<Mount, 'name' | 'kind'>[] = [
  { name: SKILLS_MOUNT, kind: 'folder' },
  { name: '.platform', kind: 'folder' },
  { name: 'AGENTS.md', kind: 'file' },
];
