import { nameKey, type Role } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { asText } from '#core/platform/storage/sql.ts';
import { Table } from './table.ts';

export interface Person {
  name: string;
  role: Role;
  email?: string;
  groups: string[];
}

type Row = Pick<Person, 'name' | 'role'> & { email: string | null; groups: string };

export class People extends Table {
  list(): Promise<Person[]> {
    return this.#where('TRUE');
  }

  async find(name: string): Promise<Person | undefined> {
    return (await this.#where('key = $1', nameKey(name)))[0];
  }

  async named(name: string): Promise<Person> {
    const person = await this.find(name);
    if (person) return person;
    throw new SignalboxError('unknown-person', `Nobody is called "${name}". "signalbox people list" shows who is.`);
  }

  async withEmail(email: string): Promise<Person | undefined> {
    return (await this.#where('email = $1', email.trim().toLowerCase()))[0];
  }

  /** Another address unties them from their account at the provider. */
  async save({ name, role, email, groups }: Person): Promise<void> {
    await this.sql.run(
      `INSERT INTO people (key, name, role, email, groups) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (key) DO UPDATE
       SET role = $3, email = $4, groups = $5, oidc_subject = CASE WHEN people.email = $4 THEN people.oidc_subject END`,
      [nameKey(name), name, role, email, JSON.stringify([...new Set(groups)])],
    );
  }

  /** With their credentials, passkeys and drafts. */
  async remove(name: string): Promise<void> {
    await this.sql.run('DELETE FROM people WHERE key = $1', [nameKey(name)]);
  }

  /** The first account that signs in as a person is the only one that can, so a reassigned address lets nobody in. */
  async tieToAccount(name: string, subject: string): Promise<boolean> {
    const tie = 'UPDATE people SET oidc_subject = $2 WHERE key = $1 AND coalesce(oidc_subject, $2) = $2';
    return (await this.sql.run(tie, [nameKey(name), subject])) > 0;
  }

  async untieAccounts(): Promise<void> {
    await this.sql.run('UPDATE people SET oidc_subject = NULL');
  }

  async draft(name: string, request: string): Promise<string> {
    const query = 'SELECT text FROM inbox_drafts WHERE person = $1 AND request = $2';
    return (await this.sql.first<{ text: string }>(query, [nameKey(name), sha256(request)]))?.text ?? '';
  }

  /** An empty text removes the draft. */
  async keepDraft(name: string, request: string, text: string): Promise<void> {
    const key = [nameKey(name), sha256(request)];
    const keep = 'INSERT INTO inbox_drafts VALUES ($1, $2, $3) ON CONFLICT (person, request) DO UPDATE SET text = $3';
    if (text) await this.sql.run(keep, [...key, asText(text)]);
    else await this.sql.run('DELETE FROM inbox_drafts WHERE person = $1 AND request = $2', key);
  }

  async #where(condition: string, ...values: string[]): Promise<Person[]> {
    const query = `SELECT name, role, email, groups FROM people WHERE ${condition} ORDER BY key`;
    const rows = await this.sql.all<Row>(query, values.map(asText));
    return rows.map((row) => ({ ...row, email: row.email ?? undefined, groups: JSON.parse(row.groups) }));
  }
}
