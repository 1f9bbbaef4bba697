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

/** Each may do all that those before it may. */
export const ROLES = ['approver', 'operator', 'author', 'admin'] as const;
export type Role = (typeof ROLES)[number];

const PERMISSIONS: Record<Role, readonly Permission[]> = {
  approver: ['connect', 'decide'],
  operator: ['connect', 'decide', 'read', 'operate'],
  author: ['connect', 'decide', 'read', 'operate', 'edit'],
  admin: ['connect', 'decide', 'read', 'operate', 'edit', 'administer'],
};

export type SignInMethod = 'owner' | 'token' | 'invitation' | 'passkey' | 'email' | 'oidc';

/** Who makes a request. The host establishes that, and a request cannot say it. */
export interface Principal {
  /** A `program` holds a token that stands for no person. */
  kind: 'owner' | 'person' | 'program';
  /** A program's is `token:<label>`, which no person can have. The owner's is a setting: see `deciderOf`. */
  name: string;
  role: Role;
  groups: readonly string[];
  signedInBy: SignInMethod;
  /** They are at a published version, which nobody edits. */
  isAtPublished?: true;
}

/** The person whose account runs this process. */
export const OWNER: Principal = { kind: 'owner', name: '', role: 'admin', groups: [], signedInBy: 'owner' };

export function may(
  { role, isAtPublished }: Pick<Principal, 'role' | 'isAtPublished'>,
  permission: Permission,
): boolean {
  return PERMISSIONS[role].includes(permission) && !(isAtPublished && permission === 'edit');
}

/** A passkey would outlive the revoking of a token, or the closing of a company's account. */
export function mayAddPasskey({ kind, signedInBy }: Pick<Principal, 'kind' | 'signedInBy'>): boolean {
  return kind === 'person' && signedInBy !== 'token' && signedInBy !== 'oidc';
}

/** Names are compared in this form, so that neither letter case nor the way an accent was typed tells two apart. */
export function nameKey(name: string): string {
  return name.trim().normalize('NFKC').toLowerCase();
}
