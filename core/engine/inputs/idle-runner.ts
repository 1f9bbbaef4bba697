import type { Session } from '#core/domain/session/session.ts';
import type { Catalog } from '#core/workspace/catalog/catalog.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { Runner } from '../session/runner.ts';
import { engine } from '../turn/loop.ts';

/** A runner that takes no step, for work on a session's files. One that is not in the journal yet has no folder. */
export async function idleRunner(workspace: Workspace, session: Session, catalog: Catalog): Promise<Runner> {
  const runner = new Runner({ workspace, session, engine, catalog, signal: workspace.closing });
  if (session.seq > 0) await runner.findFolder();
  return runner;
}
