import { rmSync } from 'node:fs';
import type { Person } from '#core/adapters/people/people.ts';
import { type Team, teamOf } from '#core/adapters/people/store.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';
import { personalFolder } from '#core/workspace/settings/personal.ts';

export type { Person };

export function listPeople(core: Core): Promise<Person[]> {
  return teamOf(core).people.list();
}

export function addPerson(core: Core, person: Person): Promise<void> {
  return teamOf(core).change(async (team) => {
    const namesake = await team.people.find(person.name);
    if (namesake) throw new SignalboxError('exists', `There is a person called "${namesake.name}" already.`);
    await save(team, person);
  });
}

/** An empty `email` removes it. */
export function changePerson(core: Core, name: string, changes: Partial<Omit<Person, 'name'>>): Promise<Person> {
  return teamOf(core).change(async (team) => {
    const was = await team.people.named(name);
    const { role = was.role, email = was.email, groups = was.groups } = changes;
    const person = { name: was.name, role, email: email || undefined, groups };
    await save(team, person);
    // What was proved with the old address lets nobody in.
    if (person.email !== was.email) await team.credentials.removeAll({ person: name, methods: ['email', 'oidc'] });
    return person;
  });
}

/** Their tokens, passkeys, sign-ins and drafts go with them. */
export async function removePerson(core: Core, name: string): Promise<void> {
  await teamOf(core).change(async ({ people }) => people.remove((await people.named(name)).name));
  rmSync(personalFolder(core, { kind: 'person', name }), { recursive: true, force: true });
}

async function save({ people }: Team, person: Person): Promise<void> {
  const { name, email } = person;
  const holder = email === undefined ? undefined : await people.withEmail(email);
  if (holder && holder.name !== name) throw new SignalboxError('exists', `${holder.name} has the address ${email}.`);
  await people.save(person);
}
