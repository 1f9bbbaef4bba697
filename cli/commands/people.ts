import { type Command, Option } from 'commander';
import { type Role, ROLES } from '#core/domain/access/principal.ts';
import type { Invitation } from '#core/features/people/credentials.ts';
import type { Person } from '#core/features/people/people.ts';
import type { CommandLine } from '../command-line.ts';

interface Details {
  role: Role;
  email?: string;
  group?: string[];
}

export function define(command: Command, line: CommandLine): void {
  command.description('Add, list and remove the people who may sign in');

  function printInvitation(name: string, { url, route }: Invitation): void {
    const invitation = url ?? route;
    line.print({ name, invitation }, () => invitation);
    if (line.json) return;
    if (!url) console.error('Put the address that you give "serve --public-url" in front of that.');
    console.error(`Send it to ${name} alone. It works once, within 7 days.`);
  }

  command
    .command('list', { isDefault: true })
    .description('Show everyone, with their role and groups')
    .action(async () => {
      const { people } = await line.call('people.list', {});
      line.print(people, () => people.map(lineOf).join('\n') || 'Nobody has been added.');
    });

  withDetails(command.command('add <name>'), true)
    .description('Add a person, and print their invitation')
    .action(async (name: string, { group: groups, ...details }: Details) =>
      printInvitation(name, await line.call('people.add', { name, groups, ...details })),
    );

  withDetails(command.command('change <name>'), false)
    .description("Change a person's role, address or groups")
    .action(async (name: string, { group: groups, ...details }: Partial<Details>) => {
      const person = await line.call('people.change', { name, groups, ...details });
      line.print(person, () => lineOf(person));
    });

  command
    .command('invite <name>')
    .description('Print a new invitation, for a new phone or a lost passkey')
    .action(async (name: string) => printInvitation(name, await line.call('people.invite', { name })));

  command
    .command('remove <name>')
    .description('Remove a person with their tokens and passkeys, and end their connections')
    .action(async (name: string) => {
      await line.call('people.remove', { name });
      line.print({ removed: name }, () => `Removed ${name}.`);
    });
}

function withDetails(command: Command, needsRole: boolean): Command {
  return command
    .addOption(new Option('--role <role>', 'what they may do').choices(ROLES).makeOptionMandatory(needsRole))
    .option('--email <address>', 'for signing in by an emailed link or OpenID Connect')
    .option(
      '--group <name>',
      'a group that `approvers` can name; repeat it for several',
      (text, earlier?: string[]) => [...(earlier ?? []), ...text.split(',').filter(Boolean)],
    );
}

function lineOf({ name, role, email, groups }: Person): string {
  return [name, role, email, groups.join(', ')].filter(Boolean).join(' · ');
}
