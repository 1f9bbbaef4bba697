import { join, posix } from 'node:path';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import { walkFolders } from '#core/workspace/catalog/watcher.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Claim, claimsOf, environmentClaims } from './claims.ts';

/** What a folder claims now. Its three root files are checked at each reading; declarations, when `rescan` is told. */
export class FolderClaims {
  readonly #root: string;
  readonly #rootFiles: (() => string | undefined)[];
  readonly #declarations = new Map<string, { text: string; claims: Claim[] }>();
  #last?: { texts: (string | undefined)[]; claims: Claim[] };

  constructor({ root }: Workspace) {
    this.#root = root;
    this.#rootFiles = ['.mcp.json', 'signalbox.toml', '.env'].map((name) =>
      watchedFile(join(root, name), (text) => text),
    );
  }

  /** The list keeps its identity until something has changed. */
  read(): readonly Claim[] {
    const texts = this.#rootFiles.map(orNothing);
    if (!this.#last?.texts.every((text, index) => text === texts[index])) {
      const [mcp, config, env] = texts;
      const declared = this.#declarations.values().map(({ claims }) => claims);
      const all = [
        claimsOf('.mcp.json', mcp),
        claimsOf('signalbox.toml', config),
        environmentClaims(env, mcp),
        ...declared,
      ];
      this.#last = { texts, claims: [...new Map(all.flat().map((claim) => [claim.digest, claim])).values()] };
    }
    return this.#last.claims;
  }

  /** Reads again the declarations at or under a workspace-relative path. One that `path` names is read before this returns. */
  async rescan(path = ''): Promise<void> {
    const known = [...this.#declarations.keys()].filter((file) => path === '' || file.startsWith(`${path}/`));
    if (path.endsWith('.artf')) this.#readDeclaration(path);
    const gone = new Set(known);
    await walkFolders(this.#root, path, async (folder, list) => {
      const entries = await list();
      for (const { name } of entries.filter((entry) => entry.name.endsWith('.artf'))) {
        const file = posix.join(folder, name);
        gone.delete(file);
        this.#readDeclaration(file);
      }
      return entries;
    });
    for (const file of gone) this.#readDeclaration(file);
  }

  setDeclaration(file: string, text: string | undefined): void {
    if (this.#declarations.get(file)?.text === text) return;
    if (text === undefined) this.#declarations.delete(file);
    else this.#declarations.set(file, { text, claims: claimsOf(file, text) });
    this.#last = undefined;
  }

  #readDeclaration(file: string): void {
    const text = orNothing(() => readTextIfPresent(join(this.#root, file)));
    this.setDeclaration(file, text);
  }
}

/** What cannot be read cannot be run, and is reported by whatever needs it. */
function orNothing(read: () => string | undefined): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
