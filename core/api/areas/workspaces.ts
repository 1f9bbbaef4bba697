import { existsSync } from 'node:fs';
import * as z from 'zod';
import { may } from '#core/domain/access/principal.ts';
import { distinctName } from '#core/domain/basics/names.ts';
import {
  hostNewWorkspace,
  hostSample,
  hostWorkspace,
  leaveWorkspace,
  typedFolder,
} from '#core/features/hosting/hosting.ts';
import { trustOf } from '#core/features/trust/trust.ts';
import { watcherOf } from '#core/workspace/catalog/watcher.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { adopt, originalOf } from '#core/workspace/place.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';
import { method } from '../requests/method.ts';

export interface WorkspaceInfo {
  id: string;
  name: string;
  root: string;
  trusted: boolean;
  /** By `serve` or `open --trust`, for as long as the folder stays open. */
  trustedByCommand: boolean;
  /** Why changes on disk may go unseen. */
  watchProblem?: string;
  /** The folder that this one is a copy of, until it is adopted. */
  copyOf?: string;
  notice?: string;
}

function describe(workspace: Workspace): WorkspaceInfo {
  const { id, name, root, trusted } = workspace;
  return {
    id,
    name,
    root,
    trusted,
    trustedByCommand: trustOf(workspace).givenByCommand,
    watchProblem: watcherOf(workspace).problem,
    copyOf: originalOf(workspace),
    notice: workspace.notice,
  };
}

const folder = z.object({
  path: z
    .string()
    .max(4096)
    .regex(/^[^\0]*$/),
});

export const methods = {
  /** What a window starts from, with whom it is for. Only an administrator is told where folders are. */
  list: method('connect', z.object({}), (_, { core, principal }) => {
    const isAdmin = may(principal, 'administer');
    const recent =
      isAdmin && !principal.isAtPublished ? readPreferences(core).recent.filter((root) => existsSync(root)) : [];
    const open = core.workspaces.map(({ root }) => root);
    const shown = (workspace: Workspace): WorkspaceInfo => ({
      ...describe(workspace),
      ...(isAdmin ? { name: distinctName(workspace.root, open) } : { root: '', watchProblem: undefined }),
    });
    return {
      you: principal,
      current: core.current?.id,
      open: core.workspaces.map(shown),
      recent: recent.map((root) => ({ root, name: distinctName(root, [...open, ...recent]) })),
    };
  }),

  /** Also makes a folder that is open already the current one. */
  open: method('administer', folder, async ({ path }, { core }) =>
    describe(await hostWorkspace(core, typedFolder(path))),
  ),
  openSample: method('administer', z.object({}), async (_, { core }) => describe(await hostSample(core))),
  create: method('administer', folder, async ({ path }, { core }) =>
    describe(await hostNewWorkspace(core, typedFolder(path))),
  ),
  close: method('administer', z.object({}), (_, { workspace }) => leaveWorkspace(workspace)),

  /** Gives the folder that this one was a copy of, if any. */
  adopt: method('administer', z.object({}), (_, { workspace }) => {
    const copyOf = originalOf(workspace);
    if (copyOf !== undefined) adopt(workspace);
    workspace.core.events.emit({ type: 'changed', topic: 'workspaces' });
    return { copyOf };
  }),
  /** Makes the folder the version that the machines of SIGNALBOX_DATABASE_URL run. */
  publish: method('administer', z.object({}), async (_, { workspace }) =>
    (await import('#core/features/cluster/publish.ts')).publishFolder(workspace),
  ),

  dismissNotice: method('administer', z.object({}), (_, { workspace }) => workspace.dismissNotice()),

  reviewTrust: method('administer', z.object({}), (_, { workspace }) => trustOf(workspace).review()),
  trust: method('administer', z.object({ version: z.string() }), ({ version }, { workspace }) =>
    trustOf(workspace).grant(version),
  ),
  revokeTrust: method('administer', z.object({}), (_, { workspace }) => trustOf(workspace).revoke()),
};
