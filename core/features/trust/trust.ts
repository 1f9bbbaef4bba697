import * as z from 'zod';
import { orNothing, SignalboxError } from '#core/domain/basics/errors.ts';
import { type Workflow } from '#core/domain/workflow/spec.ts';
import { service } from '#core/platform/scope.ts';
import { withoutKeys } from '#core/platform/secrets.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { watcherOf } from '#core/workspace/catalog/watcher.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Core, DeclarationText, Workspace } from '#core/workspace/core.ts';
import { type OwnEdit, ownEditsOf } from '#core/workspace/documents/files.ts';
import { log } from '#core/workspace/logging/log.ts';
import { SettingsFile } from '#core/workspace/settings/settings-file.ts';
import { type Claim, claimsOf, siteClaims } from './claims.ts';
import { FolderClaims } from './folder-claims.ts';

/** By a folder's real path, the digests of the claims that the user has accepted. */
const trustedFoldersOf = service(
  (core: Core) =>
    new SettingsFile<{ folders: Record<string, string[]> }>(core, 'trust.json', { folders: {} }, () =>
      z.object({ folders: z.record(z.string(), z.array(z.string())) }),
    ),
);

export interface TrustReview {
  /** How many of its sessions go on with nobody asking. */
  sessions: number;
  /** The user has trusted this folder before, so only the new claims are in question. */
  trustedBefore: boolean;
  claims: (Omit<Claim, 'digest'> & { isNew: boolean })[];
  /** Names exactly these claims. `grant` wants it back. */
  version: string;
}

/** A folder is trusted while the user has accepted each of its claims. Dropping a claim asks nothing. */
class Trust {
  /** Until then the folder's declarations are unknown, and it is not trusted. */
  readonly ready: Promise<void>;
  /** Typing `serve` or `open --trust` is trust for as long as the folder stays open, whatever the folder claims. */
  givenByCommand = false;
  readonly #workspace: Workspace;
  readonly #claims: FolderClaims;
  #scanned = false;
  #stopping?: Promise<void>;
  #verdict?: { claims: readonly Claim[]; granted: string[] | undefined; holds: boolean };
  #heldWhenAnnounced = false;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#claims = new FolderClaims(workspace);
    workspace.listen((event) => {
      if (event.type !== 'changed' || event.topic !== 'files' || event.workspace !== workspace.id) return;
      if (!this.givenByCommand) void this.#claims.rescan(event.key).then(() => this.#announce());
    });
    ownEditsOf(workspace).subscribe((edit) => this.#accept(edit));
    this.ready = watcherOf(workspace).ready.then(async () => {
      if (!this.givenByCommand) await this.#claims.rescan();
      this.#scanned = true;
      this.#announce();
    });
  }

  /** Asked before every step of a session: while nothing changes it costs four `stat` calls. */
  get holds(): boolean {
    if (this.givenByCommand) return true;
    const granted = this.#granted;
    if (!granted || !this.#scanned) return false;
    const claims = this.#claims.read();
    if (this.#verdict?.claims !== claims || this.#verdict.granted !== granted) {
      const accepted = this.#accepted;
      this.#verdict = { claims, granted, holds: claims.every(({ digest }) => accepted.has(digest)) };
    }
    return this.#verdict.holds;
  }

  /** Takes in the very texts that are about to be used, which the watcher may not have reported yet. */
  notice(declarations: readonly DeclarationText[]): void {
    if (this.givenByCommand) return;
    for (const { declaration, text } of declarations) this.#claims.setFile(declaration, text);
    this.#announce();
  }

  /** Takes in the workflow that is about to send a request, whichever version its session runs. */
  noticeSites(workflow: Workflow): void {
    if (this.givenByCommand) return;
    this.#claims.addInUse(siteClaims(workflow));
    this.#announce();
  }

  async review(): Promise<TrustReview> {
    const { unattendedSessions } = await import('./unattended-sessions.ts');
    await this.ready;
    const redact = redactorOf(this.#workspace);
    const accepted = this.#accepted;
    const claims = this.#claims.read();
    return {
      sessions: (await unattendedSessions(this.#workspace)).length,
      trustedBefore: this.#granted !== undefined,
      claims: claims.map(({ digest, summary, ...claim }) => ({
        ...claim,
        summary: redact(withoutKeys(summary)),
        isNew: !accepted.has(digest),
      })),
      version: versionOf(claims),
    };
  }

  /** Accepts the folder's claims. With `version`, only if they are still the ones that the user reviewed. */
  async grant(version?: string): Promise<void> {
    await this.ready;
    await this.#claims.rescan();
    const claims = this.#claims.read();
    if (version !== undefined && version !== versionOf(claims)) {
      throw new SignalboxError('trust-stale', 'The folder changed while you were reading. Look over the list again.');
    }
    await this.#store(() => claims.map(({ digest }) => digest));
  }

  async revoke(): Promise<void> {
    await this.#store(() => undefined);
    await this.#stopping;
  }

  /** An edit that the user makes in the app asks nothing, unless the file held something that they had not accepted. */
  #accept({ before, after }: OwnEdit): void {
    const digestsOf = ({ path, text }: OwnEdit['after']): string[] =>
      claimsOf(this.#workspace, path, text).map(({ digest }) => digest);
    const accepted = this.#accepted;
    const added = digestsOf(after).filter((digest) => !accepted.has(digest));
    if (added.length === 0 || !this.#granted || !digestsOf(before).every((digest) => accepted.has(digest))) return;
    // It is on disk before this returns, and so before anything reads the edited file.
    this.#store((granted) => granted && [...granted, ...added]).catch((error: unknown) =>
      log(this.#workspace.core, 'error', error),
    );
  }

  get #accepted(): Set<string> {
    return new Set(this.#granted);
  }

  get #granted(): string[] | undefined {
    // A damaged record trusts nothing. Granting reports the damage.
    return orNothing(() => trustedFoldersOf(this.#workspace.core).read().folders[this.#workspace.root]);
  }

  async #store(change: (granted: string[] | undefined) => string[] | undefined): Promise<void> {
    const { core, root } = this.#workspace;
    await trustedFoldersOf(core).update(({ folders: { [root]: granted, ...others } }) => {
      const digests = change(granted);
      return { folders: digests ? { ...others, [root]: digests } : others };
    });
    this.#announce();
  }

  #announce(): void {
    if (this.#heldWhenAnnounced === this.holds) return;
    this.#heldWhenAnnounced = !this.#heldWhenAnnounced;
    this.#workspace.changed('workspaces');
    if (!this.holds)
      this.#stopping = this.#stopServers().catch((error: unknown) => log(this.#workspace.core, 'error', error));
  }

  /** They would else run on until the folder closes. A call that is under way is let finish, so that its outcome is known. */
  async #stopServers(): Promise<void> {
    const { mcpOf } = await import('#core/adapters/tools/mcp/servers.ts');
    await mcpOf(this.#workspace).stopAfterCalls();
  }
}

function versionOf(claims: readonly Claim[]): string {
  return sha256(
    claims
      .map(({ digest }) => digest)
      .sort()
      .join(),
  );
}

export const trustOf = service((workspace: Workspace) => new Trust(workspace));
