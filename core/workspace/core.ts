import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type Workflow } from '#core/domain/workflow/spec.ts';
import { type Environment, homeOf } from '#core/platform/environment.ts';
import { type CoreEvent, Emitter, type Topic } from '#core/platform/events.ts';
import { Scope } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';

/** A `.artf` file, by its path from the workspace's root. */
export interface DeclarationText {
  declaration: string;
  text: string;
}

/** What differs between the desktop app, `serve` and the command line. */
export interface Host {
  kind: 'desktop' | 'serve' | 'cli';
  /** Whether the user lets this folder run commands and name endpoints and mounts. */
  trusts(root: string): boolean;
  /** Told the declarations that were just read in order to run them, before `trusts` is asked about them. */
  onDeclarations?(workspace: Workspace, found: readonly DeclarationText[]): void;
  /** The proxy that the system's settings give for an address, where they can be read. */
  systemProxyFor?(url: string): Promise<string | undefined>;
  /** Opens a server for a team beside the host's own window. */
  serveTeam?(
    core: Core,
    options: { listen?: string; publicUrl?: string; cert?: string; key?: string },
  ): Promise<AsyncDisposable>;
  /** Told the workflow that is about to send an HTTP request, before `trusts` is asked. */
  onRequest?(workspace: Workspace, workflow: Workflow): void;
  /** Told what was done to a workspace unasked, which its user should know. */
  onNotice?(workspace: Workspace, message: string): void;
}

/** Something on one machine that cannot be published: a mount, a local server, a hook's command, or the project itself. */
export type Need = `${'mount' | 'server' | 'hook' | 'watch'}:${string}` | 'project';

/** What one process brings to a workspace that is on several machines. */
export interface Machine {
  /** The workspace's, which is the same on each of them. */
  id: string;
  /** The folder with this machine's `.env`, from which the paths of what it has are taken. */
  root: string;
  has: readonly Need[];
}

export function realFolder(folder: string): string {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(folder);
  throw new SignalboxError('no-folder', `There is no folder at ${resolve(folder)}.`);
}

/** One per process: the user's state directory and the workspaces that are open. */
export class Core extends Scope {
  /** A timer may still fire after the core has closed, when a listener could use none of its services. */
  readonly events: Emitter<CoreEvent> = new Emitter(this.closing);
  /** Each line that is written to the log. */
  readonly logLines: Emitter<string> = new Emitter();
  readonly host: Host;
  readonly env: Environment;
  /** Settings, trust, drafts and verification records. */
  readonly home: string;
  /** The workspace that was opened last, which a route means when it names none. */
  current?: Workspace;
  /** Holds the stores in place of SQLite, for a workspace on several machines. It is set before any of them is used. */
  postgres?: Postgres;
  readonly #workspaces = new Map<string, Workspace>();
  /** Its workspaces close first, and need its services meanwhile. */
  #isClosing = false;

  constructor(host: Host, env: Environment = process.env) {
    super();
    this.host = host;
    this.env = env;
    this.home = homeOf(env);
  }

  get workspaces(): Workspace[] {
    return [...this.#workspaces.values()];
  }

  /** Opens a folder, or finds it open already, and makes it the current workspace. */
  open(folder: string, machine?: Machine): Workspace {
    if (this.#isClosing) throw new SignalboxError('closed', 'The workspace is closed.');
    if (this.postgres && this.current?.machine)
      throw new SignalboxError('forbidden', 'With SIGNALBOX_DATABASE_URL, the published workspace is the only one.');
    const fresh = new Workspace(this, realFolder(folder), machine);
    this.current = this.#workspaces.get(fresh.id) ?? fresh;
    this.#workspaces.set(fresh.id, this.current);
    this.events.emit({ type: 'changed', topic: 'workspaces' });
    return this.current;
  }

  workspace(id?: string): Workspace {
    const workspace = id === undefined ? undefined : this.#workspaces.get(id);
    if (!workspace) throw new SignalboxError('no-workspace', 'That workspace is not open. Open its folder first.');
    return workspace;
  }

  async closeWorkspace(workspace: Workspace): Promise<void> {
    this.#workspaces.delete(workspace.id);
    if (this.current === workspace) this.current = this.workspaces.at(-1);
    await workspace.close();
    this.events.emit({ type: 'changed', topic: 'workspaces' });
  }

  override async close(): Promise<void> {
    this.#isClosing = true;
    await Promise.all(this.workspaces.map((workspace) => this.closeWorkspace(workspace)));
    await super.close();
  }
}

/** An open folder. Its journal, watchers and servers are services in this scope. */
export class Workspace extends Scope {
  readonly core: Core;
  /** The folder's real path. */
  readonly root: string;
  readonly id: string;
  readonly name: string;
  /** Present on several machines. `root` is then this process's own copy of the published version. */
  readonly machine?: Machine;
  /** The last thing that `onNotice` was told, until the user has seen it. */
  notice?: string;

  constructor(core: Core, root: string, machine?: Machine) {
    super();
    this.core = core;
    this.root = root;
    this.machine = machine;
    this.id = machine?.id ?? sha256(root).slice(0, 12);
    this.name = basename(root);
  }

  /** The folder that a user's own paths and `.env` are in: on several machines, the one that the process was started in. */
  get ownRoot(): string {
    return this.machine?.root ?? this.root;
  }

  get trusted(): boolean {
    return this.core.host.trusts(this.root);
  }

  /** Call before running a command, or following an endpoint or mount, that the folder names. */
  requireTrust(toDo: string): void {
    if (!this.trusted) throw new SignalboxError('untrusted', `Trust the folder "${this.name}" to ${toDo}.`);
  }

  /** A folder that has gone would else pass for an empty one, and a save would make it anew. */
  requireFolder(): void {
    if (existsSync(this.root)) return;
    throw new SignalboxError('no-folder', `The folder ${this.root} was moved or deleted. Open it where it is now.`);
  }

  tell(notice: string): void {
    if (this.notice === notice) return;
    this.notice = notice;
    this.core.host.onNotice?.(this, notice);
    this.core.events.emit({ type: 'changed', topic: 'workspaces' });
  }

  dismissNotice(): void {
    this.notice = undefined;
    this.core.events.emit({ type: 'changed', topic: 'workspaces' });
  }

  /** Hears the core's events, of any workspace, until this one closes. */
  listen(listener: (event: CoreEvent) => void): void {
    this.core.events.subscribe(listener, this.closing);
  }

  changed(topic: Topic, key?: string, seq?: number): void {
    this.core.events.emit({ type: 'changed', topic, workspace: this.id, key, seq });
  }
}
