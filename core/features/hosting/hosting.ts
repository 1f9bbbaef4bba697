import { mkdirSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { monitorSessions } from '#core/engine/inputs/monitor.ts';
import { pollerOf } from '#core/platform/change-poller.ts';
import type { Environment } from '#core/platform/environment.ts';
import { expandHome } from '#core/platform/home-paths.ts';
import { service } from '#core/platform/scope.ts';
import { storing } from '#core/platform/storage/database.ts';
import { watcherOf } from '#core/workspace/catalog/watcher.ts';
import type { Core, Host, Workspace } from '#core/workspace/core.ts';
import { completeInterruptedSaves } from '#core/workspace/documents/intents.ts';
import { log } from '#core/workspace/logging/log.ts';
import { originalOf } from '#core/workspace/place.ts';
import { preferencesOf, readPreferences } from '#core/workspace/settings/preferences.ts';
import { startAutomation } from '../automation/start.ts';
import { restoreBreakpoints } from '../debugger/breakpoints.ts';
import { repliesSoFarOf } from '../debugger/replies-so-far.ts';
import { sampleWorkspace } from '../samples/samples.ts';
import { trustOf } from '../trust/trust.ts';
import { createCore } from './create-core.ts';

const MAX_RECENT = 10;

/** The core of a long-lived host. It trusts only what the user has trusted. */
export function hostCore(host: Omit<Host, 'trusts'>, env: Environment): Core {
  const core: Core = createCore(
    {
      onNotice: (_, message) => log(core, 'info', message),
      ...host,
      trusts(root) {
        const workspace = core.workspaces.find((open) => open.root === root);
        // Whoever published it has typed a command in its folder.
        return workspace !== undefined && (workspace.machine !== undefined || trustOf(workspace).holds);
      },
      onDeclarations: (workspace, found) => trustOf(workspace).notice(found),
      onRequest: (workspace, workflow) => trustOf(workspace).noticeSites(workflow),
    },
    env,
  );
  return core;
}

/** Opens a folder, and starts all that a long-lived host runs for it. `trusted` is a typed command's trust. */
export async function hostWorkspace(
  core: Core,
  folder: string,
  { trusted = false }: { trusted?: boolean } = {},
): Promise<Workspace> {
  const workspace = core.open(folder);
  completeInterruptedSaves(workspace);
  trustOf(workspace).givenByCommand ||= trusted;
  await Promise.all([watcherOf(workspace).ready, trustOf(workspace).ready]);
  await restoreBreakpoints(workspace);
  repliesSoFarOf(workspace);
  // Both wait for trust by themselves.
  monitorSessions(workspace);
  startAutomation(workspace);
  reportCopy(workspace);
  await remember(core, workspace.root);
  return workspace;
}

const reportCopy = service((workspace: Workspace) => {
  const { core, root } = workspace;
  const report = (): void => {
    const original = originalOf(workspace);
    if (!original) return;
    const message = `${root} is a copy of ${original}, so nothing resumes or fires here. "signalbox adopt" makes it the live one.`;
    core.host.onNotice?.(workspace, message);
  };
  report();
  // A command, or a sync, may change this while the folder is open.
  pollerOf(workspace).watch(
    () => originalOf(workspace),
    () => {
      report();
      core.events.emit({ type: 'changed', topic: 'workspaces' });
    },
  );
  return {};
});

export async function hostSample(core: Core): Promise<Workspace> {
  const { folder, created } = sampleWorkspace(core);
  const workspace = await hostWorkspace(core, folder);
  // A fresh copy holds only what the app itself ships.
  if (created) await trustOf(workspace).grant();
  return workspace;
}

export async function hostNewWorkspace(core: Core, folder: string): Promise<Workspace> {
  storing(folder, () => {
    mkdirSync(folder, { recursive: true });
    if (readdirSync(folder).some((name) => name !== '.DS_Store')) {
      throw new SignalboxError('exists', `${folder} is not empty. Open it instead, or choose a new folder.`);
    }
    mkdirSync(join(folder, 'workflows'));
  });
  const workspace = await hostWorkspace(core, folder);
  await trustOf(workspace).grant();
  return workspace;
}

/** Opens the folder that `serve` is started in, and again those that were open beside it. They ask for trust as usual. */
export async function withCompanions(core: Core, open: () => Promise<Workspace>): Promise<Workspace> {
  const { companions } = readPreferences(core);
  const { root } = await open();
  for (const folder of companions[root] ?? []) {
    await hostWorkspace(core, folder).catch((error: unknown) => log(core, 'error', error));
  }
  return core.open(root);
}

export async function leaveWorkspace(workspace: Workspace): Promise<void> {
  await workspace.core.closeWorkspace(workspace);
  await remember(workspace.core);
}

/** A path as people type or paste it: perhaps in quotes, perhaps from `~`. */
export function typedFolder(text: string): string {
  const path = expandHome(text.trim().replace(/^(["'])(.*)\1$/, '$2'));
  if (isAbsolute(path)) return path;
  throw new SignalboxError('no-folder', `Give the folder's whole path, such as ${join(homedir(), 'my-project')}.`);
}

/** A folder opens even when the state directory cannot be written. */
async function remember(core: Core, opened?: string): Promise<void> {
  const open = core.workspaces.map(({ root }) => root).sort((a, b) => Number(a === opened) - Number(b === opened));
  const [first, ...others] = core.host.kind === 'serve' ? core.workspaces.map(({ root }) => root) : [];
  await preferencesOf(core)
    .update((preferences) => ({
      ...preferences,
      recent: opened ? [...new Set([opened, ...preferences.recent])].slice(0, MAX_RECENT) : preferences.recent,
      reopen: core.host.kind === 'desktop' ? open : preferences.reopen,
      companions: Object.fromEntries(
        Object.entries({ ...preferences.companions, ...(first && { [first]: others }) }).filter(
          ([, roots]) => roots.length > 0,
        ),
      ),
    }))
    .catch((error: unknown) => log(core, 'error', error));
}
