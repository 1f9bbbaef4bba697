import manifest from '../../package.json' with { type: 'json' };
import type { Workspace } from '../core.ts';
import { hasherOf } from './fingerprint/hasher.ts';
import type { Declaration, Project } from './model.ts';
import { loadProject } from './project.ts';
import { snapshotsOf } from './store/snapshots.ts';
import { checkStateDirectory, storeOf } from './store/store.ts';

/** Checking this many files' times takes longer than starting a thread to share the work. */
const MANY_FILES = 8000;

/** Call ahead of fingerprinting a whole project. Not before rechecks alone: a thread makes each command slower to start. */
export function warmUpHasher(workspace: Workspace, jobs?: number): void {
  checkStateDirectory(workspace);
  if (jobs !== 1 && snapshotsOf(workspace).countFiles() > MANY_FILES) hasherOf(workspace.core).warmUp();
}

/**
 * Loads a workspace's project in order to fingerprint it or run what it names. Ask for trust after this: a command that
 * is new ends it. Every declaration is read afresh, but one whose text was parsed before, by this very build, is not
 * parsed again: that spares loading the TOML and schema libraries.
 */
export async function projectToVerify(workspace: Workspace): Promise<Project> {
  checkStateDirectory(workspace);
  const { root, core } = workspace;
  const store = storeOf(core);
  const build = `${manifest.version} ${import.meta.url}`;
  const known = new Map(
    store.first<[string, Declaration][]>('SELECT json FROM declarations WHERE root = ? AND build = ?', root, build),
  );
  const parsed = new Map<string, Declaration>();
  const project = await loadProject(root, {
    known,
    parsed,
    onFound: (found) => core.host.onDeclarations?.(workspace, found),
  });
  if (parsed.size !== known.size || parsed.keys().some((text) => !known.has(text))) {
    const save = store.sql('INSERT OR REPLACE INTO declarations VALUES (?, ?, ?)');
    store.write(() => save.run(root, build, JSON.stringify([...parsed])), { quietly: true });
  }
  return project;
}
