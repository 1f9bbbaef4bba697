import { join, posix } from 'node:path';
import { orNothing } from '#core/domain/basics/errors.ts';
import { isWithin } from '#core/domain/resources/paths.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import { walkFolders } from '#core/workspace/catalog/watcher.ts';
import { workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Claim, claimsOf, environmentClaims } from './claims.ts';

/**
 * What a folder claims now. Its three root files are checked at each reading; the others, when `rescan` is told.
 * What cannot be read cannot be run, and is reported by whatever needs it.
 */
export class FolderClaims {
  readonly #workspace: Workspace;
  readonly #rootFiles: (() => string | undefined)[];
  readonly #files = new Map<string, { text: string; claims: Claim[] }>();
  readonly #inUse = new Map<string, Claim>();
  #last?: { texts: (string | undefined)[]; claims: Claim[] };

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#rootFiles = ['.mcp.json', 'signalbox.toml', '.env'].map((name) =>
      watchedFile(join(workspace.root, name), (text) => text),
    );
  }

  /** The list keeps its identity until something has changed. */
  read(): readonly Claim[] {
    const texts = this.#rootFiles.map(orNothing);
    if (!this.#last?.texts.every((text, index) => text === texts[index])) {
      const [mcp, config, env] = texts;
      const declared = this.#files.values().map(({ claims }) => claims);
      const all = [
        claimsOf(this.#workspace, '.mcp.json', mcp),
        claimsOf(this.#workspace, 'signalbox.toml', config),
        environmentClaims(env, mcp),
        ...declared,
        [...this.#inUse.values()],
      ];
      this.#last = { texts, claims: [...new Map(all.flat().map((claim) => [claim.digest, claim])).values()] };
    }
    return this.#last.claims;
  }

  /** Reads again the declarations and workflows at or under a workspace-relative path. One that `path` names is read before this returns. */
  async rescan(path = ''): Promise<void> {
    const known = [...this.#files.keys()].filter((file) => path === '' || file.startsWith(`${path}/`));
    if (path.endsWith('.artf')) this.#readFile(path);
    if (path === '' || isWithin(path, 'workflows')) {
      const workflows = workflowSlugs(this.#workspace).map((slug) => workflowFile(slug));
      for (const file of new Set([...workflows, path]))
        if ((path === '' || isWithin(file, path)) && file.endsWith('/workflow.yaml')) this.#readFile(file);
    }
    const gone = new Set(known);
    await walkFolders(this.#workspace.root, path, async (folder, list) => {
      const entries = await list();
      for (const { name } of entries.filter((entry) => entry.name.endsWith('.artf'))) {
        const file = posix.join(folder, name);
        gone.delete(file);
        this.#readFile(file);
      }
      return entries;
    });
    for (const file of gone) this.#readFile(file);
  }

  setFile(file: string, text: string | undefined): void {
    if (this.#files.get(file)?.text === text) return;
    if (text === undefined) this.#files.delete(file);
    else this.#files.set(file, { text, claims: claimsOf(this.#workspace, file, text) });
    this.#last = undefined;
  }

  /** An open session may run a version of its workflow that is no longer on disk. */
  addInUse(claims: Claim[]): void {
    const known = new Set(this.read().map(({ digest }) => digest));
    const added = claims.filter(({ digest }) => !known.has(digest));
    for (const claim of added) this.#inUse.set(claim.digest, claim);
    if (added.length > 0) this.#last = undefined;
  }

  #readFile(file: string): void {
    const text = orNothing(() => readTextIfPresent(join(this.#workspace.root, file)));
    this.setFile(file, text);
  }
}
