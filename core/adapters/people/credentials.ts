import { nameKey, type Principal, type Role, type SignInMethod } from '#core/domain/access/principal.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { Table } from './table.ts';

/** A `link` is used once, to get a `browser`'s cookie. A `store` token is good for the team store alone. */
export type CredentialKind = 'token' | 'store' | 'link' | 'browser';

export interface Credential {
  kind: CredentialKind;
  method: SignInMethod;
  person?: string;
  role?: Role;
  label?: string;
  scopes?: string[];
  lastsMs?: number;
}

export interface StoredToken extends Pick<Credential, 'person' | 'role' | 'scopes'> {
  label: string;
  createdAt: string;
}

interface Row {
  label: string;
  method: SignInMethod;
  name: string | null;
  role: Role | null;
  groups: string | null;
  scopes: string | null;
  createdAt: number;
}

/** Only the hash of each secret is kept. */
export class Credentials extends Table {
  async add(secret: string, { kind, method, person, role, label, scopes, lastsMs }: Credential): Promise<void> {
    const now = Date.now();
    await this.sql.run('DELETE FROM credentials WHERE expires_at <= $1', [now]);
    await this.sql.run(
      `INSERT INTO credentials (hash, kind, method, person, role, label, scopes, created_at, expires_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
      [
        sha256(secret),
        kind,
        method,
        person && nameKey(person),
        role,
        label,
        scopes?.join(),
        now,
        lastsMs && now + lastsMs,
      ],
    );
  }

  /** Whom a secret of this kind stands for now. */
  async principalOf(kind: CredentialKind, secret: string): Promise<Principal | undefined> {
    const condition = 'hash = $1 AND kind = $2 AND (expires_at IS NULL OR expires_at > $3)';
    const [row] = await this.#where(condition, [sha256(secret), kind, Date.now()]);
    if (!row) return undefined;
    const { name, label, role, groups, method: signedInBy } = row;
    return name === null
      ? { kind: 'program', name: `token:${label}`, role: role!, groups: [], signedInBy }
      : { kind: 'person', name, role: role!, groups: JSON.parse(groups!), signedInBy };
  }

  /** Every token, or only the one with this secret. */
  async tokens(secret?: string): Promise<StoredToken[]> {
    const rows = await (secret === undefined
      ? this.#where("method = 'token'", [])
      : this.#where("method = 'token' AND hash = $1", [sha256(secret)]));
    return rows.map(({ label, name, role, scopes, createdAt }) => ({
      label,
      person: name ?? undefined,
      role: role ?? undefined,
      scopes: scopes?.split(','),
      createdAt: new Date(createdAt).toISOString(),
    }));
  }

  async remove(secret: string): Promise<void> {
    await this.sql.run('DELETE FROM credentials WHERE hash = $1', [sha256(secret)]);
  }

  /** Says whether there was one. */
  async removeToken(label: string): Promise<boolean> {
    return (await this.sql.run('DELETE FROM credentials WHERE label = $1', [label])) > 0;
  }

  /** Removes all that fit each filter that is given. */
  async removeAll(filter: { person?: string; kinds?: CredentialKind[]; methods?: SignInMethod[] }): Promise<void> {
    const { person, kinds, methods } = filter;
    const conditions = Object.entries({ person: person && [nameKey(person)], kind: kinds, method: methods }).filter(
      ([, allowed]) => allowed !== undefined,
    );
    await this.sql.run(
      `DELETE FROM credentials WHERE ${conditions.map(([column], n) => `${column} = ANY($${n + 1})`).join(' AND ')}`,
      conditions.map(([, allowed]) => allowed),
    );
  }

  #where(condition: string, values: unknown[]): Promise<Row[]> {
    return this.sql.all(
      `SELECT label, method, name, coalesce(people.role, credentials.role) AS role, groups, scopes, created_at AS "createdAt"
       FROM credentials LEFT JOIN people ON key = person WHERE ${condition} ORDER BY label`,
      values,
    );
  }
}
