import * as z from 'zod';
import { findSummary } from '#core/adapters/journal/read.ts';
import { type Breakpoints, breakpointsOf } from '#core/engine/session/breakpoints.ts';
import { service } from '#core/platform/scope.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { SettingsFile } from '#core/workspace/settings/settings-file.ts';

const NONE: Breakpoints = { states: [], tools: [], refusals: false, stepping: false };

const names = z.array(z.string());
const schema = z.object({
  sessions: z.array(
    z.object({ workspace: z.string(), session: z.string(), states: names, tools: names, refusals: z.boolean() }),
  ),
});

/** A restart must not let a paused session run past the places where it was to stop. */
const keptOf = service((core: Core) => new SettingsFile(core, 'breakpoints.json', { sessions: [] }, () => schema));

export function breakpointsAt(workspace: Workspace, session: string): Breakpoints {
  return breakpointsOf(workspace).get(session) ?? NONE;
}

/** Changes a session's breakpoints at once, and tells every window. */
export function setBreakpoints(workspace: Workspace, session: string, change: Partial<Breakpoints>): void {
  const before = breakpointsAt(workspace, session);
  const after = { ...before, ...change };
  breakpointsOf(workspace).set(session, after);
  workspace.changed('breakpoints', session);
  if (placesOf(before) === placesOf(after)) return;
  const { states, tools, refusals } = after;
  keptOf(workspace.core)
    .update(({ sessions }) => ({
      sessions: [
        ...sessions.filter((kept) => kept.workspace !== workspace.id || kept.session !== session),
        { workspace: workspace.id, session, states, tools, refusals },
      ],
    }))
    .catch((error: unknown) => log(workspace.core, 'error', error));
}

/** For the app and `serve`. The command line has nobody to pause for. */
export async function restoreBreakpoints(workspace: Workspace): Promise<void> {
  const all = breakpointsOf(workspace);
  try {
    const kept = keptOf(workspace.core);
    const over = new Set<string>();
    for (const { workspace: id, session, ...places } of kept.read().sessions) {
      if (id !== workspace.id || all.has(session)) continue;
      if (await mayGoOn(workspace, session)) all.set(session, { ...NONE, ...places });
      else over.add(session);
    }
    if (over.size === 0) return;
    await kept.update(({ sessions }) => ({
      sessions: sessions.filter((one) => one.workspace !== workspace.id || !over.has(one.session)),
    }));
  } catch (error) {
    log(workspace.core, 'error', error);
  }
}

function placesOf({ states, tools, refusals }: Breakpoints): string {
  return JSON.stringify([states, tools, refusals]);
}

async function mayGoOn(workspace: Workspace, session: string): Promise<boolean> {
  const status = (await findSummary(workspace, session))?.status;
  return status !== undefined && status !== 'completed' && status !== 'rejected';
}
