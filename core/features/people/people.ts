import { rmSync } from 'node:fs';
import { nameKey, type Role } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';
import { personalFolder } from '#core/workspace/settings/personal.ts';
import { changePeople, existingPeopleStore } from './store.ts';

export interface Person {
  name: string;
  role: Role;
  email?: string;
  groups: string[];
}

type Row = Pick<Person, 'name' | 'role'> & { email: string | null; groups: string };

function peopleWhere(core: Core, condition: string, ...values: string[]): Person[] {
  const query = `SELECT name, role, email, groups FROM people WHERE ${condition} ORDER BY key`;
  const rows =
    existingPeopleStore(core)
      ?.sql<Row>(query)
      .all(...values) ?? [];
  return rows.map((row) => ({ ...row, email: row.email ?? undefined, groups: JSON.parse(row.groups) }));
}

export function listPeople(core: Core): Person[] {
  return peopleWhere(core, 'TRUE');
}

export function findPerson(core: Core, name: string): Person | undefined {
  return peopleWhere(core, 'key = ?', nameKey(name))[0];
}

export function personWithEmail(core: Core, email: string): Person | undefined {
  return peopleWhere(core, 'email = ?', email.trim().toLowerCase())[0];
}

export function personNamed(core: Core, name: string): Person {
  const person = findPerson(core, name);
  if (person) return person;
  throw new SignalboxError('unknown-person', `Nobody is called "${name}". "signalbox people list" shows who is.`);
}

export function addPerson(core: Core, person: Person): void {
  changePeople(core, (db) => {
    const namesake = findPerson(core, person.name);
    if (namesake) throw new SignalboxError('exists', `There is a person called "${namesake.name}" already.`);
    refuseClashes(core, person);
    db.sql('INSERT INTO people (role, email, groups, key, name) VALUES (?, ?, ?, ?, ?)').run(
      ...columnsOf(person),
      person.name,
    );
  });
}

/** An empty `email` removes it. */
export function changePerson(core: Core, name: string, changes: Partial<Omit<Person, 'name'>>): Person {
  return changePeople(core, (db) => {
    const was = personNamed(core, name);
    const { role = was.role, email = was.email, groups = was.groups } = changes;
    const person = { name: was.name, role, email: email || undefined, groups };
    refuseClashes(core, person);
    db.sql('UPDATE people SET role = ?, email = ?, groups = ? WHERE key = ?').run(...columnsOf(person));
    if (person.email !== was.email) {
      // What was proved with the old address lets nobody in.
      db.sql('UPDATE people SET oidc_subject = NULL WHERE key = ?').run(nameKey(name));
      db.sql("DELETE FROM credentials WHERE person = ? AND method IN ('email', 'oidc')").run(nameKey(name));
    }
    return person;
  });
}

/** Their tokens, passkeys, sign-ins and drafts go with them. */
export function removePerson(core: Core, name: string): void {
  changePeople(core, (db) => db.sql('DELETE FROM people WHERE key = ?').run(nameKey(personNamed(core, name).name)));
  rmSync(personalFolder(core, { kind: 'person', name }), { recursive: true, force: true });
}

function columnsOf({ name, role, email, groups }: Person): (string | null)[] {
  return [role, email ?? null, JSON.stringify([...new Set(groups)]), nameKey(name)];
}

function refuseClashes(core: Core, { name, email }: Person): void {
  const holder = email === undefined ? undefined : personWithEmail(core, email);
  if (holder && holder.name !== name) throw new SignalboxError('exists', `${holder.name} has the address ${email}.`);
}
