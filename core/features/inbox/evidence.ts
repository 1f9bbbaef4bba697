import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { sessionFolder } from '#core/adapters/journal/read.ts';
import { AgentFiles } from '#core/adapters/tools/files/agent-files.ts';
import { may, type Principal } from '#core/domain/access/principal.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import { rootOf } from '#core/domain/session/session.ts';
import { maskedBytes } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { stampOf } from '#core/platform/storage/files.ts';
import { catalogOf } from '#core/workspace/catalog/catalog.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { pendingEvidence } from '../debugger/inspect.ts';

/** A view asks again every few seconds, so a look that nobody has asked for this long is on no screen. */
const KEPT_MS = 10_000;

interface Look {
  stamp: string;
  files: (Evidence & { content?: Uint8Array })[];
  expiry: NodeJS.Timeout;
}

/**
 * The evidence of the requests that are on a screen. A file that was edited while its request waited is in no journal
 * yet, so its bytes are held here: what is served under a hash is always what was hashed.
 */
class ShownEvidence {
  readonly #workspace: Workspace;
  readonly #looks = new Map<string, Look>();
  /** The file that was last masked, for as long as its parts are being asked for. */
  #masked?: { hash: string; bytes: Uint8Array; expiry: NodeJS.Timeout };

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** An open request's evidence as it is now. It is read and hashed again only when a file has been touched. */
  async current(id: string): Promise<Evidence[]> {
    const request = await journalOf(this.#workspace).request(id);
    if (!request || request.answer || !('evidence' in request.park)) return request?.answer?.evidence ?? [];
    const stamp = await this.#stampOf(request, request.park.evidence);
    let look = this.#looks.get(id);
    if (look?.stamp !== stamp) {
      const files = await pendingEvidence(this.#workspace, request.session, id);
      this.forget(id);
      look = { stamp, files, expiry: setTimeout(() => this.forget(id), KEPT_MS).unref() };
      this.#looks.set(id, look);
    }
    look.expiry.refresh();
    return look.files.map(({ path, hash, bytes }) => ({ path, hash, bytes }));
  }

  onScreen(id: string): Evidence[] {
    return this.#looks.get(id)?.files ?? [];
  }

  forget(id: string): void {
    clearTimeout(this.#looks.get(id)?.expiry);
    this.#looks.delete(id);
  }

  /** Part of a file that is shown now, or that the journal has kept. */
  async read(hash: string, offset: number, length: number): Promise<Buffer> {
    const files = this.#looks.values().flatMap((look) => look.files);
    const shown = files.find((file) => file.hash === hash)?.content;
    return shown
      ? Buffer.from(shown.subarray(offset, offset + length))
      : journalOf(this.#workspace).blob(hash, { offset, length });
  }

  /** As `read`. Whoever cannot run commands here has no other way to a secret, and gets the file with those masked. */
  async readAs(principal: Principal, hash: string, offset: number, length: number): Promise<Buffer> {
    if (may(principal, 'edit')) return this.read(hash, offset, length);
    if (this.#masked?.hash !== hash) {
      const bytes = maskedBytes(await this.read(hash, 0, MAX_FILE_BYTES), redactorOf(this.#workspace));
      clearTimeout(this.#masked?.expiry);
      this.#masked = { hash, bytes, expiry: setTimeout(() => (this.#masked = undefined), KEPT_MS).unref() };
    }
    return Buffer.from(this.#masked.bytes.subarray(offset, offset + length));
  }

  async #stampOf({ park }: RequestRecord, evidence: Evidence[]): Promise<string> {
    const workspace = this.#workspace;
    const { mounts } = await catalogOf(workspace);
    // A correction that is made on another machine touches no file here.
    const stamps = evidence.map(({ hash }) => hash);
    // A sub-workflow may ask again about its root's decision.
    for (const id of new Set([park.session, rootOf(park.session)])) {
      const files = new AgentFiles({ workspace, mounts, sessionFolder: await sessionFolder(workspace, id) });
      stamps.push(...evidence.map(({ path }) => stampOf(files.find(normalisePath(path) ?? '')?.stats)));
    }
    return stamps.join();
  }
}

export const shownEvidenceOf = service((workspace: Workspace) => new ShownEvidence(workspace));
