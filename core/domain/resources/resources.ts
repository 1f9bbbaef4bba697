/** How a call uses a path. Every path rule of the kernel reads these. */
export type PathAccess = 'read' | 'list' | 'search' | 'write' | 'remove' | 'execute';

export interface Skill {
  slug: string;
  description: string;
}

/** A folder or file laid over the session's own folder. */
export interface Mount {
  /** Its path for the agent, such as `catalogs/eu`. */
  name: string;
  /** Its real path on disk. It need not exist. */
  source: string;
  kind: 'file' | 'folder';
  writable: boolean;
  governed: boolean;
  searchable: boolean;
  /** It is on another machine, where its sessions run. Its `source` here is nothing. */
  isElsewhere?: true;
}

/** An API that `signalbox.toml` declares. Its credential is no business of the kernel's. */
export interface Connection {
  name: string;
  /** With no query. The connection covers this address and all below it. */
  url: string;
  /** Whether an OpenAPI description makes tools of its operations. */
  hasOperations: boolean;
  /** Whether each call carries an idempotency key. */
  isKeyed: boolean;
}

/** What the kernel reads of a workspace's catalog. */
export interface Resources {
  skills: readonly Skill[];
  mounts: readonly Mount[];
  /** Declared, but not served until the folder is trusted. */
  withheldMounts?: readonly Mount[];
  /** The path arguments of tools that are not built in. */
  toolPaths: Readonly<Record<string, Readonly<Record<string, PathAccess>>>>;
  /** The argument that names a tool's connection, for the tools that have one. */
  toolConnections?: Readonly<Record<string, string>>;
  connections?: readonly Connection[];
}
