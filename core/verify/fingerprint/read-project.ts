import type { Workspace } from '#core/workspace/core.ts';
import manifest from '../../../package.json' with { type: 'json' };
import type { Declaration, Project } from '../declarations/model.ts';
import { loadProject } from '../project/project.ts';
import { checkStateDirectory, storeOf } from '../store/verification-store.ts';
import { type SumHints, takeEarlyChecks } from './early-stamps.ts';

/** A project that has just been read, and what that spares its first fingerprints. */
interface FreshProject {
  project: Project;
  hints: SumHints;
}

/**
 * Loads a workspace's project in order to fingerprint it or run what it names. Ask for trust after this: a command that
 * is new ends it. Every declaration is read afresh, but one whose text was parsed before, by this very build, is not
 * parsed again: that spares loading the TOML and schema libraries.
 */
export async function projectToVerify(workspace: Workspace): Promise<Project> {
  return (await projectToFingerprint(workspace)).project;
}

/** As `projectToVerify`, for a caller that goes straight on to fingerprint the project. */
export async function projectToFingerprint(workspace: Workspace): Promise<FreshProject> {
  checkStateDirectory(workspace);
  const hints = takeEarlyChecks(workspace);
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
