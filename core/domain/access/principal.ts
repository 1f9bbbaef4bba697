/** What a method of the API needs of its caller. */
export type Permission =
  /** Nothing but to be known: it shows and changes nothing of a workspace. */
  | 'connect'
  /** See and answer requests in the inbox. */
  | 'decide'
  /** Read workflows, sessions and verification Runs. */
  | 'read'
  /** Start, steer and stop sessions and Runs. */
  | 'operate'
  /** Change the folder's files, or what a session runs. Either comes to running commands. */
  | 'edit'
  /** Folders, trust, keys and settings, and deleting records. */
  | 'administer';

export type Role = 'approver' | 'operator' | 'author' | 'admin';

const PERMISSIONS: Record<Role, readonly Permission[]> = {
  approver: ['connect', 'decide'],
  operator: ['connect', 'decide', 'read', 'operate'],
  author: ['connect', 'decide', 'read', 'operate', 'edit'],
  admin: ['connect', 'decide', 'read', 'operate', 'edit', 'administer'],
};

/** Who makes a request. The host establishes that, and a request cannot say it. */
export interface Principal {
  kind: 'owner';
  role: Role;
}

/** The person whose account runs this process. */
export const OWNER: Principal = { kind: 'owner', role: 'admin' };

export function may({ role }: Principal, permission: Permission): boolean {
  return PERMISSIONS[role].includes(permission);
}
