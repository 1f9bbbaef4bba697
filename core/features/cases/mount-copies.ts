import { constants, existsSync } from 'node:fs';
import { cp, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { isSecretEntry, protectionOf, secretsOf } from '#core/adapters/tools/files/protection.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Mount } from '#core/domain/resources/resources.ts';
import { findWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Temporary copies of the mounts that a case could write to. They serve case after case, until one changes them. */
export class MountCopies implements AsyncDisposable {
  readonly #workspace: Workspace;
  #folder?: string;
  #copies: Record<string, string> = {};

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** The copies by mount name, as `Rehearsal.mounts` takes them. */
  async of(mounts: readonly Mount[]): Promise<Record<string, string>> {
    for (const mount of mounts.filter((mount) => !Object.hasOwn(this.#copies, mount.name) && this.#isWritable(mount))) {
      this.#folder ??= await realpath(await mkdtemp(join(tmpdir(), 'signalbox-case-')));
      const holder = await mkdtemp(join(this.#folder, 'mount-'));
      const copy = mount.kind === 'file' ? join(holder, basename(mount.source)) : holder;
      await this.#copy(mount, copy).catch((error: unknown) => {
        throw new SignalboxError('storage', `Cannot copy the mount '${mount.name}' for the case: ${messageOf(error)}`);
      });
      this.#copies[mount.name] = copy;
    }
    return { ...this.#copies };
  }

  async discard(): Promise<void> {
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
    this.#folder = undefined;
    this.#copies = {};
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.discard();
  }

  #isWritable({ name, writable, governed }: Mount): boolean {
    if (!writable || !governed) return writable;
    return workflowSlugs(this.#workspace).some((slug) => {
      const workflow = findWorkflow(this.#workspace, slug)?.workflow;
      const grants = workflow ? [workflow, ...workflow.states.values()].flatMap(({ mounts }) => mounts.allow) : [];
      return grants.some((grant) => grant.name === name && grant.access === 'read_write');
    });
  }

  /** Secrets are protected by where they really are, so a copy of one would be readable. */
  async #copy({ source }: Mount, copy: string): Promise<void> {
    if (!existsSync(source) || protectionOf(this.#workspace, source, 'read')) return;
    const secrets = secretsOf(this.#workspace);
    await cp(source, copy, {
      recursive: true,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
      filter: (path) => !isSecretEntry(secrets, path, basename(path)),
    });
  }
}
