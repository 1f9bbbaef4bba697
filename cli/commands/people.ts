import { text } from 'node:stream/consumers';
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
    .command('sign-out <name>')
    .description("End a person's sign-ins and remove their passkeys, as when a phone is lost")
    .action(async (name: string) => {
      await line.call('people.signOut', { name });
      line.print({ signedOut: name }, () => `Signed ${name} out everywhere.`);
    });

  command
    .command('oidc <issuer>')
    .description('Let people sign in with this OpenID Connect provider, or with none if it is "off"')
    .option('--client-id <id>', 'the id under which Signalbox is registered there')
    .option('--secret-stdin', "read the client's secret from stdin")
    .action(async (issuer: string, { clientId = '', secretStdin }: { clientId?: string; secretStdin?: boolean }) => {
      const secret = secretStdin ? await text(process.stdin) : undefined;
      const isOn = issuer !== 'off';
      await line.call('people.setOidc', { provider: isOn ? { issuer, clientId, secret } : undefined });
      const redirectUri = `${(await line.call('people.team', {})).publicUrl ?? '<public URL>'}/auth/oidc/callback`;
      line.print({ oidc: isOn, redirectUri }, () =>
        isOn ? `Saved. Register this redirect URI there: ${redirectUri}` : 'OpenID Connect is off.',
      );
    });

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
      (names, earlier?: string[]) => [...(earlier ?? []), ...names.split(',').filter(Boolean)],
    );
}

function lineOf({ name, role, email, groups }: Person): string {
  return [name, role, email, groups.join(', ')].filter(Boolean).join(' · ');
}
