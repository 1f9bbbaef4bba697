import type { Workspace } from '../core.ts';
import { service } from '../scope.ts';

/** The readings of changed declarations that are under way. Until they end, the folder's trust may be out of date. */
export const scansOf = service((_workspace: Workspace) => new Set<Promise<void>>());
