import type { Workspace } from '#core/workspace/core.ts';
import manifest from '../../../package.json' with { type: 'json' };
import type { Declaration, Project } from '../declarations/model.ts';
import { loadProject } from '../project/project.ts';
import { checkStateDirectory, storeOf } from '../store/verification-store.ts';
import { type SumHints, checkStampsEarly } from './early-stamps.ts';

/** A project that has just been read, and what that spares its first fingerprints. */
interface FreshProject {
  project: Project;
  hints: SumHints;
}

/** As `projectToVerify`, for a caller that goes straight on to fingerprint the project. */
export function projectToFingerprint(workspace: Workspace, jobs?: number): Promise<FreshProject> {
  checkStateDirectory(workspace);
  return read(workspace, jobs === 1 ? new Map() : checkStampsEarly(workspace));
}

/**
 * Loads a workspace's project in order to fingerprint it or run what it names. Ask for trust after this: a command that
 * is new ends it. Every declaration is read afresh, but one whose text was parsed before, by this very build, is not
 * parsed again: that spares loading the TOML and schema libraries.
 */
export async function projectToVerify(workspace: Workspace): Promise<Project> {
  checkStateDirectory(workspace);
  return (await read(workspace, new Map())).project;
}

async function read(workspace: Workspace, hints: SumHints): Promise<FreshProject> {
  const { root, core } = workspace;
  const store = storeOf(core);
  const build = `${manifest.version} ${import.meta.url}`;
  const known = store.readParsed(root, build);
  const parsed = new Map<string, Declaration>();
  const project = await loadProject(root, {
    known,
    parsed,
    onDiscovered({ found, listings: all }) {
      for (const [declaration, listings] of all) hints.set(declaration, { ...hints.get(declaration), listings });
      core.host.onDeclarations?.(workspace, found);
    },
  });
  if (parsed.size !== known.size || parsed.keys().some((text) => !known.has(text))) {
    store.saveParsed(root, build, parsed);
  }
  return { project, hints };
}
